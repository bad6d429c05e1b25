"""The `ai` backend and policy: what the model is sent, what is refused, and what is counted."""

import gzip
import random

import pytest

from tests.stack.gateway.bench import NOBODY, bucket, document
from tests.stack.gateway.differential.briefly import as_bytes, briefly
from tests.stack.gateway.differential.model_bench import (
    CHAT,
    RESPONSES,
    USAGE,
    call,
    chat,
    chunk,
    completion,
    model_route,
    response,
    streams,
    user,
)  # fmt: skip
from tests.stack.gateway.differential.observing import glance, load_each, loads


def nested(depth):
    return b'{"model":"m","messages":[],"x":%s%s}' % (b"[" * (depth - 1), b"]" * (depth - 1))


CHAT_REQUESTS = {
    "keys are put in order": chat(
        z=1, user="u", seed=-7, top_p=1, temperature=0.123456789, stop=None, a=None
    ),
    "penalties": chat(frequency_penalty=-0.5, presence_penalty=2, max_tokens=9, max_completion_tokens=8),
    "a gpt model's limit": chat(model="gpt-4", max_tokens=9),
    "both limits of a gpt model": chat(model="gpt-4", max_tokens=9, max_completion_tokens=0),
    "parts": chat(user([{"text": "é", "type": "text"}, {"type": "image_url", "text": None, "x": 1}])),
    "no content": chat({"x": 1, "content": None, "tool_calls": [{"id": "1"}], "role": "anything"}),
    "an empty model": chat(model=""),
    "no model": {"messages": []},
    "no messages": {"model": "m"},
    "no role": chat({"content": "hi"}),
    "a number as content": chat(user(1)),
    "a part with no type": chat(user([{"text": "hi"}])),
    "text as a part": chat(user(["hi"])),
    "a number as a model": chat(model=1),
    "text as a temperature": chat(temperature="1"),
    "a fraction as a limit": chat(max_tokens=1.0),
    "a limit below zero": chat(max_tokens=-1),
    "a limit that is too large": chat(max_tokens=2**32),
    "a number as stream": chat(stream=1),
    "empty stream options": chat(stream_options={}),
    "tools that are no list": chat(tools={}),
    "a repeated key": b'{"model":"a","messages":[],"model":"b"}',
    "a mark before the JSON": b"\xef\xbb\xbf" + as_bytes(chat()),
    "half a character": b'{"model":"\\ud800","messages":[]}',
    "deep": nested(127),
    "too deep": nested(128),
    "a list": [],
    "nothing": b"",
    "too large": b" " * (2**21 + 1),
}
RESPONSES_REQUESTS = {
    "text": {"x": 1, "temperature": 0.7, "max_output_tokens": 5, "model": "gpt-4", "input": "hi", "seed": 1},
    "any items": {"model": "m", "input": [1, {"type": "x"}, user(None)], "stream": None},
    "no input": {"model": "m"},
    "a number as input": {"model": "m", "input": 1},
}


def test_requests(gateway, backend, real):
    free, pinned = load_each(gateway, [model_route(gateway), model_route(gateway, model="p")])
    backend.always(completion())
    for label, body in CHAT_REQUESTS.items():
        real.same(label, call(gateway, free, body))
    for label in ("keys are put in order", "no model", "a number as a model", "no messages", "a list"):
        real.same(f"pinned: {label}", call(gateway, pinned, CHAT_REQUESTS[label]))
    backend.always(response())
    for label, body in RESPONSES_REQUESTS.items():
        real.same(f"responses: {label}", call(gateway, free, body, RESPONSES))
    real.same("GET", briefly(gateway, "GET", CHAT, headers=free))
    real.same("an unknown encoding", call(gateway, free | {"content-encoding": "x"}, chat()))


def test_compression_is_not_taken_up(gateway, backend, real):
    (host,) = load_each(gateway, [model_route(gateway)])
    backend.always(completion())
    sent = call(gateway, host | {"accept-encoding": "gzip"}, chat())["forwarded"][0]
    real.differs("accept-encoding", sent["headers"].get("accept-encoding"), None)
    packed = call(gateway, host | {"content-encoding": "gzip"}, gzip.compress(as_bytes(chat())))
    real.differs("a compressed request", packed["status"], 503)


DETAILS = {
    "prompt_tokens_details": {"cached_tokens": 7, "cache_write_tokens": 2, "audio_tokens": None},
    "completion_tokens_details": {"audio_tokens": 3},
}
CHAT_REPLIES = {
    "only a model": {"model": "m-1"},
    "no model": {"choices": []},
    "empty usage": completion(usage={}),
    "details": completion(usage=USAGE | DETAILS, service_tier=None),
    "another maker's details": completion(
        usage={"cache_read_input_tokens": 1, "cache_creation_input_tokens": 2}
    ),
    "usage below zero": completion(usage={"prompt_tokens": -1}),
    "no message": completion(choices=[{"finish_reason": "stop"}]),
    "no content": completion(None),
    "parts": completion([{"type": "text", "text": "hi"}]),
    "no JSON": b"data: {}\n\n",
    "too large": b" " * (2**21 + 1),
}
RESPONSES_REPLIES = {
    "details": response(
        usage={"input_tokens": 3, "output_tokens": 4, "input_tokens_details": {"cached_tokens": 1}}
    ),
    "no usage": response(usage=None),
    "half of the usage": response(usage={"input_tokens": 3}),
    "a call": response(
        output=[{"type": "function_call", "name": "f", "call_id": "1", "arguments": "{}", "x": 1}]
    ),
    "reasoning": response(output=[{"type": "reasoning", "id": "1", "summary": []}]),
    "an unknown item": response(output=[{"type": "x"}]),
    "no id": {"status": "completed", "model": "m-1", "output": []},
}


def test_replies(gateway, backend, real):
    host, down = load_each(gateway, [model_route(gateway), model_route(gateway, hostOverride=NOBODY)])
    for label, reply in CHAT_REPLIES.items():
        backend.always(reply)
        real.same(label, call(gateway, host, chat()))
    for label, reply in RESPONSES_REPLIES.items():
        backend.always(reply)
        real.same(f"responses: {label}", call(gateway, host, {"model": "m", "input": "hi"}, RESPONSES))
    for status, stream in ((302, False), (429, False), (500, True)):
        backend.always(completion(), status, {"retry-after": "1"})
        real.same(str(status), call(gateway, host, chat(stream=stream)))
    real.same("down", call(gateway, down, chat()))


STREAMS = {
    "usage": [chunk("a"), chunk(model="m-2", usage=USAGE | DETAILS), "[DONE]"],
    "no usage": [chunk("a"), "[DONE]"],
    "usage twice": [chunk("a", usage=USAGE), chunk(usage=USAGE | {"completion_tokens": 90})],
    "events of another shape": [{"model": "m-1", "usage": USAGE}, chunk(usage={"prompt_tokens": 1}), "oops"],
}


def test_streams(gateway, backend, real):
    limits = {"localRateLimit": [bucket(60, type="tokens")]}
    host, *limited = load_each(gateway, [model_route(gateway), *[model_route(gateway, policies=limits)] * 4])
    for own, (label, events) in zip(limited, STREAMS.items(), strict=True):
        streams(backend, *events)
        real.same(label, call(gateway, own, chat(stream=True)))
        again = [gateway.post(CHAT, json=chat(stream=True), headers=own).status_code for _ in range(2)]
        real.same(f"after {label}", again)
    real.same("own options", call(gateway, host, chat(stream=True, stream_options={"include_usage": False})))
    backend.always(completion())
    real.same(
        "a whole reply", glance(gateway, "POST", CHAT, json=chat(stream=True), headers=host).get("failed")
    )
    usage = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    usage |= {"input_tokens": 3, "output_tokens": 4, "total_tokens": 7}
    done = response(usage=usage, object="response", created_at=1)
    streams(backend, {"type": "response.completed", "sequence_number": 1, "response": done})
    real.same("responses", call(gateway, host, {"model": "m", "input": "hi", "stream": True}, RESPONSES))


def test_paths(gateway, backend, real):
    routes = {
        "/models": "models",
        "/raw/models": "passthrough",
        "/responses": "responses",
        "*": "passthrough",
    }
    routes["completions"] = "completions"
    keys = [{}, {"pathOverride": "/x?y=1"}, {"pathPrefix": "/x/"}, {"pathPrefix": "/"}]
    hosts = load_each(gateway, [model_route(gateway, {"routes": routes}, **one) for one in keys])
    backend.always(completion() | response())
    for host, one in zip(hosts, keys, strict=True):
        for path in (f"{CHAT}?a=b", "/a/responses", "/v1/raw/models?a", "/v12/a", "/v1"):
            seen = glance(gateway, "POST", path, headers=host, json=chat(input="hi"))
            real.same(f"{one} {path}", [sent["line"] for sent in seen["forwarded"]])
    for path in ("/v1/models", "/raw/models"):
        real.same(path, briefly(gateway, "GET", path, headers=hosts[0]))


def test_aliases(gateway, backend, real):
    aliases = {
        "fa*": "shorter",
        "fast*": "longer",
        "fast": "exact",
        "o?[a]*": "odd",
        "*é*": "é",
        "exact": "twice",
    }
    hosts = load_each(
        gateway, [model_route(gateway, {"modelAliases": aliases}, model=one) for one in (None, "fast")]
    )
    backend.always(completion())
    for host in hosts:
        for name in ("fa", "fast", "fast-2", "FAST", "o?[a]", "oxa", "faé", "fast\n2", "", "*"):
            gateway.post(CHAT, json=chat(model=name), headers=host)
        real.same(host["host"], [sent.json["model"] for sent in backend.seen[-10:]])
    gateway.stack.restart("gateway")  # agentgateway's metrics page is unreadable after that line break.


def test_token_buckets(gateway, backend, real):
    cases = {
        "afterwards": (False, [bucket(60, type="tokens")], ["hi"] * 3),
        "two buckets": (
            True,
            [bucket(200, type="tokens"), bucket(62, type="tokens")],
            ["hi " * 80, "hi " * 9, "hi"],
        ),
        "beforehand": (True, [bucket(120, type="tokens")], ["hi " * 200, "hi " * 100, "hi " * 100, "hi"]),
    }
    routes = [
        model_route(gateway, tokenize=tokenize, policies={"localRateLimit": buckets})
        for tokenize, buckets, _ in cases.values()
    ]
    backend.always(completion())
    for host, (label, (*_, texts)) in zip(load_each(gateway, routes), cases.items(), strict=True):
        for number, text in enumerate(texts):
            seen = call(gateway, host, chat(user(text)))
            if reset := seen["headers"].get("x-ratelimit-reset"):
                reset[0] = "later" if int(reset[0]) else "0"
            real.same(f"{label} {number}", seen)


PIECES = [
    "the",
    " incident",
    "INC-002",
    "xqzkv",
    "  ",
    "\n",
    "don't",
    "é",
    "日本語",
    "🙂",
    "1234567",
    "{",
    "<|endoftext|>",
]
MODELS = ["lab", "gpt-4", "gpt-4o-mini", "gpt-5.1", "ft:gpt-4.1:me", "codex-mini", "davinci", "gpt-oss-20b"]


def test_tokenize_counts_as_the_real_one_does(gateway, backend, real):
    (host,) = load_each(gateway, [model_route(gateway, tokenize=True)])
    backend.always(b"no", 500)  # The log then keeps the gateway's own count.
    draw = random.Random(1)
    for number, model in enumerate(MODELS * 3):
        first, second, third = ("".join(draw.choices(PIECES, k=draw.randrange(40))) for _ in range(3))
        parts = [{"type": draw.choice(["text", "input_text"]), "text": text} for text in ("", second, third)]
        messages = [{"role": "tool", "content": first}, user(parts), {"role": "assistant"}]
        body = {"model": model, "messages": messages, "input": messages}
        reply = gateway.post(draw.choice([CHAT, RESPONSES]), json=body, headers=host)
        real.same(f"{number} {model}", [reply.text, gateway.logged.get("gen_ai.usage.input_tokens")])
    real.same("the log and the counters", call(gateway, host, chat()))


def catalog(**models):
    return [
        {
            "inline": {
                "providers": {
                    "openai": {"models": {name: {"rates": rates} for name, rates in models.items()}}
                }
            }
        }
    ]


def test_costs(gateway, backend, real):
    draw = random.Random(2)
    rates = ["0", "0.10", "2", "2.50", "10", "0.000001", "1000000", "15.000"]
    models = {
        f"m{number}": {"input": draw.choice(rates), "output": draw.choice(rates)} for number in range(16)
    }
    models |= {"unpriced": {}, "half": {"output": "3"}}
    gateway.restart(model_route(gateway), modelCatalog=catalog(**models))
    for asked, answered in [
        *zip(models, models, strict=True),
        ("m1", "x"),
        ("x", "m2"),
        ("m1", "unpriced"),
        ("x", "x"),
    ]:
        usage = {key: draw.choice([0, 1, 30, 1000, 123456]) for key in USAGE}
        backend.always(completion(model=answered, usage=usage))
        gateway.post(CHAT, json=chat(model=asked))
        real.same(f"{asked} {answered}", gateway.logged.get("agw.ai.usage.cost.total"))
    backend.always(completion(usage=USAGE | DETAILS))
    real.same("details", call(gateway, {}, chat(model="m1")))
    backend.always(b"no", 500)
    real.same("an error", call(gateway, {}, chat(model="m1")))
    streams(backend, chunk("a"))
    real.same("a stream with no usage", call(gateway, {}, chat(model="m1", stream=True)))
    real.same("counted", cost_counters(gateway))
    gateway.restart(model_route(gateway))
    call(gateway, {}, chat(model="m1", stream=True))
    real.same("counted with no catalog", cost_counters(gateway))


def cost_counters(gateway):
    gateway.stack.access_log()  # This waits for the last call to be counted.
    keys = ("gen_ai_request_model", "gen_ai_response_model", "status")
    return sorted(
        [name, *(sample.labels.get(key, "") for key in keys), round(sample.value, 9)]
        for name in ("gen_ai_client_cost_usd_total", "cost_catalog_lookups_total")
        for sample in gateway.samples(name)
    )


def guard(**keys):
    return {"ai": {"promptGuard": {"request": [keys]}}}


EMAIL = {"rules": [{"builtin": "email"}]}
CONFIGS = {
    "an unknown route type": {"ai": {"routes": {"*": "chat"}}},
    "a number as an alias": {"ai": {"modelAliases": {"a": 1}}},
    "streaming in lower case": {"ai": {"promptGuard": {"streaming": "enabled"}}},
    "no rules": guard(regex={"rules": []}),
    "no kind of guard": guard(rejection={}),
    "an unknown builtin": guard(regex={"rules": [{"builtin": "url"}]}),
    "both kinds of rule": guard(regex={"rules": [{"builtin": "ssn", "pattern": "a"}]}),
    "a status that is too low": guard(regex=EMAIL, rejection={"status": 99}),
    "a webhook with no port": guard(webhook={"target": {"host": "localhost"}}),
    "text as tokenize": {"tokenize": "true"},
}


@pytest.mark.parametrize("label", CONFIGS)
def test_what_loads(gateway, real, label):
    real.same(label, loads(gateway, document(model_route(gateway, **CONFIGS[label]))))
