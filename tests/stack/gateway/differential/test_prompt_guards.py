"""`ai.promptGuard`: what each kind of guard reads, and what it does about it."""

import json
import random
import re

import pytest

from tests.stack.gateway.bench import NOBODY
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
from tests.stack.gateway.differential.observing import load_each

RULES = [{"pattern": r"top\ssecret"}]
REJECT, MASK = {"regex": {"action": "reject", "rules": RULES}}, {"regex": {"rules": RULES}}
IMAGE = {"type": "image_url", "image_url": {"url": "data:"}}


def guarded(gateway, **guards):
    return model_route(gateway, {"promptGuard": guards})


def parts(kind, *texts):
    return [
        {"type": kind, "text": one, "n": n} if isinstance(one, str) else one for n, one in enumerate(texts)
    ]


def prompt(*items, **others):
    return {"model": "m", "input": items, **others}


TOOL_CALL = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"arguments": "top secret"}}]}
PROMPTS = {
    "two parts": chat(user(parts("text", "", "the top", "secret", IMAGE, "top", IMAGE, "secret", "plan"))),
    "parts apart": chat(user(parts("text", "top", IMAGE, "secret"))),
    "text in a part of another type": chat(user(parts("x", "top secret"))),
    "two messages": chat(user("top"), user("secret")),
    "a tool's call and result": chat(
        TOOL_CALL, {"role": "tool", "tool_call_id": "1", "content": "top secret"}
    ),
    "an older tool result": chat({"role": "function", "name": "f", "content": "top secret"}),
    "responses: text": {"model": "m", "input": "top secret"},
    "responses: two parts": prompt(user(parts("input_text", "top", "secret"))),
    "responses: another type": prompt(user(parts("text", "top secret")), instructions="top secret"),
    "responses: a tool's result": prompt(
        {"type": "function_call_output", "output": "top secret"}, user("hi")
    ),
    "responses: an odd role": prompt({"role": "tool", "content": "top secret"}),
}
ANSWERS = {
    "two choices": completion(None, "top secret", "fine"),
    "a tool's call": completion(choices=[{"message": TOOL_CALL}]),
    "responses: one part": response("top secret", "fine"),
    "responses: two parts": response("top", "secret"),
}


def send(gateway, host, label, body=None, **options):
    if label.startswith("responses"):
        return call(gateway, host, body or prompt(), RESPONSES, **options)
    return call(gateway, host, body or chat(), **options)


def webhook(backend, **keys):
    return {"webhook": {"target": {"host": backend.host if backend else NOBODY}, **keys}}


def shouting(call):
    """A webhook that masks every text, by writing it in capitals."""
    edited = re.sub(r'(?<="content": ")[a-z ]*', lambda text: text[0].upper(), json.dumps(call.seen.json))
    call.send({"action": json.loads(edited)})


@pytest.mark.parametrize("kind", ["reject", "mask", "webhook"])
def test_what_a_guard_reads(gateway, backend, second_backend, real, kind):
    guards = [{"reject": REJECT, "mask": MASK, "webhook": webhook(second_backend)}[kind]]
    second_backend.answer = shouting
    before, after = load_each(gateway, [guarded(gateway, request=guards), guarded(gateway, response=guards)])
    backend.always(b"", 500)
    for label, body in PROMPTS.items():
        real.same(label, send(gateway, before, label, body, others=[second_backend]))
    for label, body in ANSWERS.items():
        backend.always(body)
        real.same(f"answer: {label}", send(gateway, after, label, others=[second_backend]))


def test_rules_and_guards_run_in_order(gateway, backend, real):
    headers = {"add": {"x-a": "1", "x-b": "2", "x-c": "3"}, "set": {"x-a": "4"}, "remove": ["x-c"]}
    chains = {
        "a mask hides from the next guard": [MASK, REJECT],
        "a mask is read by the next rule": [{"regex": {"rules": [*RULES, {"pattern": "mask"}]}}],
        "an empty match masks nothing": [{"regex": {"rules": [{"pattern": "x*"}]}}],
        "an empty match rejects": [{"regex": {"action": "reject", "rules": [{"pattern": "x*"}]}}],
        "a rejection of its own": [REJECT | {"rejection": {"status": 200, "body": "é", "headers": headers}}],
    }
    backend.always(completion("top secret"))
    for phase in ("request", "response"):
        hosts = load_each(gateway, [guarded(gateway, **{phase: chain}) for chain in chains.values()])
        for host, label in zip(hosts, chains, strict=True):
            real.same(f"{phase}: {label}", call(gateway, host, chat(user("top secret"))))


SAMPLES = [
    "+1 212 555 0123 or", "(212) 555-0123.", "020 7946 0958", "+49 30 123456", "+44 20 7946 0958\n",
    "2026-07-28", "000-000-0000", "10.0.0.123", "1 800 555 0199", "49105582243", "020761410441",
    "123-45-6789", "123.45 6789", "12345-6789", "123-456789", "046 454 286", "é123456789", "²123456789",
    "_123456789", "4111 1111 1111 1112", "3782-822463-10005", "5600000000000000", "4" + "\u0661" * 15,
    "1234 4111 1111 1111 1111", "ops@lab.example.", "é.a+b@c-d.e", "a@b",
]  # fmt: skip


def number_like(draw):
    groups = (
        "".join(draw.choices("0123456789", k=draw.choice([1, 2, 3, 3, 4, 4, 5])))
        for _ in range(draw.randint(2, 4))
    )
    return draw.choice(["", "", "", "+", "(", "0", "+1 ", "4"]) + draw.choice([" ", "-", ".", "", ") "]).join(
        groups
    )


@pytest.mark.parametrize("builtin", ["ssn", "creditCard", "phoneNumber", "email", "caSin"])
def test_builtins(gateway, backend, real, builtin):
    (host,) = load_each(gateway, [guarded(gateway, request=[{"regex": {"rules": [{"builtin": builtin}]}}])])
    draw = random.Random(builtin)
    texts = [*SAMPLES, *(draw.choice(["", "call "]) + number_like(draw) for _ in range(300))]
    gateway.post(CHAT, json=chat(*map(user, texts)), headers=host)
    masked = [message["content"] for message in backend.seen[0].json["messages"]]
    real.same(builtin, {text: mask for text, mask in zip(texts, masked, strict=True) if mask != text})


ONE = {"role": "user", "content": "masked"}
ACTIONS = {
    "a pass": {"reason": "fine"},
    "a reason that is no text": {"reason": 1},
    "a rejection": {"body": "no", "status_code": 451, "reason": "why"},
    "a rejection with no status": {"body": "no"},
    "a rejection with text as its status": {"body": "no", "status_code": "403"},
    "a rejection with a status that is too low": {"body": "no", "status_code": 99},
    "a rejection with a status that is too high": {"body": "no", "status_code": 70000},
    "no messages": {"body": {"messages": []}},
    "two messages": {"body": {"messages": [ONE, ONE]}},
    "a message with another key": {"body": {"messages": [ONE | {"name": "n"}]}},
    "one choice": {"body": {"choices": [{"index": 0, "message": ONE}]}},
    "no choices": {"body": {"choices": []}},
    "text": "pass",
    "null": None,
}


@pytest.mark.parametrize("phase", ["request", "response"])
def test_what_a_webhook_answers(gateway, backend, second_backend, real, phase):
    routes = [
        guarded(gateway, **{phase: [webhook(target, failureMode=mode)]})
        for target in (second_backend, None)
        for mode in ("failClosed", "failOpen")
    ]
    closed, opened, *down = load_each(gateway, routes)
    backend.always(completion(usage=None))
    for label, action in ACTIONS.items():
        second_backend.always({"action": action})
        real.same(label, call(gateway, opened, chat()))
    for label, reply in {
        "no JSON": (b"oops",),
        "no action": ({},),
        "a pass with 500": ({"action": {}}, 500),
    }.items():
        second_backend.always(*reply)
        real.same(
            label, call(gateway, closed | {"authorization": "Bearer a"}, chat(), others=[second_backend])
        )
    for host in down:
        real.same(host["host"], call(gateway, host, chat()))


def test_guards_on_a_stream(gateway, backend, second_backend, real):
    second_backend.answer = shouting
    cases = {
        "reject": [REJECT | {"rejection": {"body": "é"}}],
        "mask": [MASK],
        "a webhook that masks": [webhook(second_backend)],
        "a webhook that is down": [webhook(None)],
        "a webhook that fails open": [webhook(None, failureMode="failOpen"), REJECT],
    }
    routes = [guarded(gateway, response=guards, streaming="Enabled") for guards in cases.values()]
    skipped, *hosts = load_each(gateway, [guarded(gateway, response=[REJECT]), *routes])
    streams(backend, chunk("top "), chunk("secret"), chunk(usage=USAGE), "[DONE]")
    real.same("disabled", call(gateway, skipped, chat(stream=True)))
    for host, label in zip(hosts, cases, strict=True):
        real.same(label, call(gateway, host, chat(stream=True), others=[second_backend]))
    two_choices = {"choices": [{"delta": {"content": "top "}}, {"delta": {"content": "x"}}]}
    for label, events in {
        "over two batches": [chunk("a" * 1021 + "top"), chunk(" secret"), chunk("tail")],
        "two choices": [two_choices, chunk("secret")],
        "responses": [{"type": "response.output_text.delta", "delta": "top secret"}],
        "another maker's": [{"delta": {"text": "top secret"}}],
    }.items():
        streams(backend, *events)
        real.same(label, call(gateway, hosts[0], chat(stream=True)))
