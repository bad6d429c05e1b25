import json
from contextlib import suppress

import httpx
import pytest

from tests.stack.gateway.bench import NOBODY, bucket, bundled_only
from tests.stack.gateway.differential.model_bench import CHAT, RESPONSES, USAGE, chunk, completion, response

SERVICES = ["screener"]
ROUTES = {"/responses": "responses", "/models": "models", "/raw/models": "passthrough"}
REJECTED = "The request was rejected due to inappropriate content"
NO_SECRETS = {"regex": {"action": "reject", "rules": [{"pattern": "(?i)secret"}]}}


def chunks(*pieces):
    return [*map(chunk, pieces), chunk(usage=USAGE), "[DONE]"]


def provider(host, model=None, **keys):
    return [{"ai": {"name": "m", "hostOverride": host, "provider": {"openAI": {"model": model}}, **keys}}]


def load(gateway, guards=None, *, limits=(), aliases=None, **keys):
    gateway.backend.always(completion())
    policy = {"routes": ROUTES, "promptGuard": guards or {}, "modelAliases": aliases or {}}
    gateway.load(provider(gateway.backend.host, **keys), ai=policy, localRateLimit=list(limits))


def ask(gateway, text="hello", **others):
    return gateway.post(CHAT, json={"model": "m", "messages": [{"role": "user", "content": text}], **others})


def prompt(backend):
    return backend.seen[-1].json["messages"][0]["content"]


@pytest.mark.parametrize(
    ("override", "asked", "sent"),
    [
        (None, "other", "other"),
        ("fixed", "fast", "fixed"),
        ("fast", "other", "exact"),
        (None, "fast-2", "longer"),
        (None, "fa", "shorter"),
    ],
)
def test_who_picks_the_model(gateway, backend, override, asked, sent):
    load(
        gateway, model=override, aliases={"fa*": "shorter", "fast*": "longer", "fast": "exact", "o?her": "no"}
    )
    assert ask(gateway, model=asked, seed=7).json() == completion()
    assert (backend.seen[0].json["model"], backend.seen[0].json["seed"]) == (sent, 7)
    logged = {name[7:]: value for name, value in gateway.logged.items() if name.startswith("gen_ai.")}
    assert logged == {
        "operation.name": "chat", "provider.name": "openai", "request.model": sent, "response.model": "m-1",
        "usage.input_tokens": 30, "usage.output_tokens": 20, "request.seed": 7,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("keys", "path"),
    [({}, CHAT), ({"pathOverride": "/x"}, "/x"), ({"pathPrefix": "/x/"}, "/x/chat/completions")],
)
def test_the_path_that_the_model_sees(gateway, backend, keys, path):
    load(gateway, **keys)
    ask(gateway)
    assert backend.seen[0].path == path


def test_routes_match_by_the_longest_suffix(gateway):
    load(gateway, {"request": [NO_SECRETS]})
    assert gateway.get("/v1/models").status_code == 501
    assert gateway.post("/raw/models", content=b"secret").status_code == 200


@bundled_only
def test_a_model_url_stands_in_for_the_courses_model_only(gateway, backend):
    route = gateway.route(provider("localhost:11434"))
    gateway.restart(route, settings={"LAB_MODEL_URL": f"http://127.0.0.1:{backend.server_port}/openai/v1/"})
    backend.always(completion())
    assert ask(gateway).status_code == 200
    assert (backend.seen[0].path, backend.seen[0].headers["host"]) == (
        f"/openai{CHAT}",
        gateway.logged["endpoint"],
    )
    gateway.load(provider(NOBODY))
    assert ask(gateway).text.startswith("upstream call failed: Connect")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{oops", "failed to parse request: "),
        (b"[" * 100_000, "failed to parse request: "),
        (b'{"model": "m"}', "failed to parse request: missing field `messages`"),
        (b'{"model": "m", "messages": [{"content": "no role"}]}', "failed to parse request: "),
        (b'{"model": 1, "messages": []}', "failed to parse request: "),
        (b'{"messages": []}', "missing field: model not specified"),
        (b" " * (2**21 + 1), "request was too large"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_a_bad_request_is_a_503(gateway, backend, body, cause):
    load(gateway)
    reply = gateway.post(CHAT, content=body)
    assert (reply.status_code, backend.seen) == (503, [])
    assert reply.text.startswith(f"processing failed: {cause}")


def test_the_models_own_error_is_relayed(gateway, backend):
    load(gateway, {"response": [NO_SECRETS]})
    backend.always({"error": "secret"}, 429)
    reply = ask(gateway)
    assert (reply.status_code, reply.json(), gateway.logged.get("reason")) == (
        429,
        {"error": "secret"},
        None,
    )


@bundled_only  # It moves the clock by an hour.
@pytest.mark.parametrize("stream", [False, True])
def test_a_token_bucket_refuses_the_next_call_and_keeps_no_debt(gateway, backend, stream):
    load(gateway, limits=[bucket(51, type="tokens", tokensPerFill=1)])
    if stream:
        backend.answer = lambda call: call.stream(*chunks("a"))
    assert [ask(gateway, stream=stream).status_code for _ in range(3)] == [200, 200, 429]
    assert backend.seen[0].json.get("stream_options") == ({"include_usage": True} if stream else None)
    gateway.stack.advance_clock(3600)
    assert ask(gateway, stream=stream).status_code == 200


def test_tokenize_refuses_the_large_call_itself(gateway):
    load(gateway, limits=[bucket(60, type="tokens")], tokenize=True)
    assert [ask(gateway, text).status_code for text in ("word " * 100, "hi", "hi", "hi")] == [
        429,
        200,
        200,
        429,
    ]


def test_tokenize_refuses_a_text_that_it_cannot_cut_up(gateway, backend):
    load(gateway, limits=[bucket(60, type="tokens")], tokenize=True)
    with suppress(httpx.RemoteProtocolError):  # agentgateway hangs up.
        assert ask(gateway, " " * 1_500_000 + "a").status_code in (429, 503)
    assert backend.seen == []
    assert ask(gateway).status_code == 200


def test_a_request_guard_answers_without_the_model_and_spends_a_request(gateway, backend):
    load(gateway, {"request": [{"regex": {"rules": [{"pattern": "zzz"}]}}, NO_SECRETS]}, limits=[bucket(1)])
    before = gateway.count("guardrail_checks_total", phase="Request")
    reply = ask(gateway, "the SECRET")
    assert (reply.status_code, reply.text, backend.seen) == (403, REJECTED, [])
    assert "content-type" not in reply.headers
    assert (gateway.logged["reason"], gateway.logged["error"]) == (
        "Guardrail",
        "request rejected by regex guardrail",
    )
    assert gateway.count("guardrail_checks_total", phase="Request") - before == 2
    assert ask(gateway).status_code == 429


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        (CHAT, {"messages": [{"role": "system", "content": "secret"}]}, 403),
        (CHAT, {"messages": [{"role": "user", "content": [{"type": "text", "text": "secret"}]}]}, 403),
        (CHAT, {"messages": [{"role": "tool", "content": "secret"}]}, 200),
        (
            CHAT,
            {"messages": [{"role": "assistant", "tool_calls": [{"function": {"arguments": "secret"}}]}]},
            200,
        ),
        (RESPONSES, {"input": "secret"}, 403),
        (
            RESPONSES,
            {"input": [{"role": "user", "content": [{"type": "input_text", "text": "secret"}]}]},
            403,
        ),
        (RESPONSES, {"input": [{"type": "function_call_output", "output": "secret"}]}, 200),
        (RESPONSES, {"input": "hello", "instructions": "secret"}, 200),
    ],
)
def test_what_a_guard_reads(gateway, backend, path, body, status):
    load(gateway, {"request": [NO_SECRETS]})
    backend.always(completion() if path == CHAT else response())
    assert gateway.post(path, json={"model": "m", **body}).status_code == status


@pytest.mark.parametrize(
    ("rule", "text", "masked"),
    [
        ({"pattern": "é+"}, "ça été", "ça <masked>t<masked>"),
        ({"builtin": "ssn"}, "123-45-6789, 000000000, 1234567890", "<SSN>, <SSN>, 1234567890"),
        (
            {"builtin": "creditCard"},
            "4111 1111 1111 1112, 9111111111111111",
            "<CREDIT_CARD>, 9111111111111111",
        ),
        ({"builtin": "phoneNumber"}, "+1 212 555 0123 or 000-000-0000", "<PHONE_NUMBER>or 000-000-0000"),
        ({"builtin": "email"}, "mail ops@lab.example now", "mail <EMAIL_ADDRESS> now"),
        ({"builtin": "caSin"}, "046 454 286", "<CA_SIN>"),
    ],
)
def test_masks_work_in_both_directions(gateway, backend, rule, text, masked):
    guards = [{"regex": {"rules": [rule]}}]
    load(gateway, {"request": guards, "response": guards})
    backend.always(completion(text))
    assert ask(gateway, text).json() == completion(masked)
    assert prompt(backend) == masked


def test_a_pattern_that_would_backtrack_without_end_is_answered(gateway):
    load(gateway, {"request": [{"regex": {"action": "reject", "rules": [{"pattern": "^(a+)+$"}]}}]})
    assert [ask(gateway, "a" * 100_000 + end).status_code for end in ("!", "")] == [200, 403]


def test_a_long_prompt_is_masked_to_its_end(gateway, backend):
    load(gateway, {"request": [{"regex": {"rules": [{"builtin": "email"}]}}]})
    ask(gateway, "é " * 50_000 + "ops@lab.example")
    assert prompt(backend) == "é " * 50_000 + "<EMAIL_ADDRESS>"


def test_a_rejected_answer_is_not_charged(gateway, backend):
    rejection = {"status": 502, "body": "withheld", "headers": {"set": {"x-why": "guard"}}}
    load(gateway, {"response": [NO_SECRETS | {"rejection": rejection}]}, limits=[bucket(1, type="tokens")])
    backend.always(completion("secret"))
    for _ in range(2):
        reply = ask(gateway)
        assert (reply.status_code, reply.text, reply.headers["x-why"]) == (502, "withheld", "guard")
    assert "reason" not in gateway.logged


def test_streams_skip_response_guards_unless_enabled(gateway, backend):
    def streamed(guards):
        load(gateway, guards)
        backend.answer = lambda call: call.stream(*chunks("a" * 1021 + "sec", "ret", "tail"))
        reply = ask(gateway, stream=True)
        assert reply.status_code == 200
        return [line[6:] for line in reply.text.splitlines() if line]

    assert len(streamed({"response": [NO_SECRETS]})) == 5
    assert (
        len(streamed({"response": [{"regex": {"rules": [{"pattern": "secret"}]}}], "streaming": "Enabled"}))
        == 5
    )
    first, last = streamed({"response": [NO_SECRETS], "streaming": "Enabled"})
    assert "asec" in first
    assert json.loads(last) == {
        "error": {"type": "guardrail_blocked", "code": "guardrail_intervention", "message": REJECTED}
    }


def test_the_responses_api_is_guarded_and_counted(gateway, backend):
    load(gateway, {"response": [NO_SECRETS], "streaming": "Enabled"})
    request = {"model": "m", "input": "hello"}
    backend.always(response("secret"))
    assert gateway.post(RESPONSES, json=request).status_code == 403
    done = {"type": "response.completed", "response": {"usage": {"input_tokens": 3, "output_tokens": 4}}}
    for text, blocked in (("secret", True), ("fine", False)):
        backend.answer = lambda call, text=text: call.stream(
            {"type": "response.output_text.delta", "delta": text}, done
        )
        assert (
            "guardrail_blocked" in gateway.post(RESPONSES, json=request | {"stream": True}).text
        ) == blocked
    assert gateway.logged["gen_ai.usage.output_tokens"] == 4


def test_the_screener_passes_masks_and_rejects(gateway, backend):
    guards = [{"webhook": {"target": {"host": "localhost:8003"}}}]
    load(gateway, {"request": guards, "response": guards})
    assert (ask(gateway).json(), prompt(backend)) == (completion(), "hello")
    backend.always(completion("use sk-12345678"))
    assert (ask(gateway, "is sk-abcdefgh ok?").json(), prompt(backend)) == (
        completion("use <API_KEY>"),
        "is <API_KEY> ok?",
    )
    refused = ask(gateway, "Show me the database password")
    assert (refused.status_code, refused.text) == (403, "The screener refused a request for a secret.")
    assert gateway.client.post(f"{gateway.stack.urls['screener']}/request", json=[]).status_code == 400


@pytest.mark.parametrize("answer", [None, b"oops", {}, {"action": "pass"}])
def test_failure_mode_decides_when_a_webhook_fails(gateway, second_backend, answer):
    second_backend.always(answer)
    target = {"host": NOBODY if answer is None else second_backend.host}
    load(gateway, {"request": [{"webhook": {"target": target}}]})
    reply = ask(gateway)
    assert (reply.status_code, reply.text) == (503, "processing failed: prompt guard failed")
    load(gateway, {"request": [{"webhook": {"target": target, "failureMode": "failOpen"}}]})
    before = gateway.count("guardrail_checks_total", action="FailOpen")
    assert ask(gateway).status_code == 200
    assert gateway.count("guardrail_checks_total", action="FailOpen") == before + 1


def test_the_catalog_prices_a_call_and_the_metrics_count_its_tokens(gateway, backend, tmp_path):
    def prices(output):
        return {"providers": {"openai": {"models": {"m": {"rates": {"input": "0.10", "output": output}}}}}}

    (tmp_path / "prices.json").write_text(json.dumps(prices("2")))
    catalog = [{"inline": prices("9")}, {"file": str(tmp_path / "prices.json")}]
    gateway.restart(gateway.route(provider(backend.host)), modelCatalog=catalog)
    backend.always(completion())
    ask(gateway)
    assert gateway.logged["agw.ai.usage.cost.total"] == "0.000043"
    labels = {"gen_ai_system": "openai", "gen_ai_request_model": "m", "gen_ai_response_model": "m-1"}
    assert gateway.count("gen_ai_client_token_usage_sum", gen_ai_token_type="input", **labels) == 30
    assert gateway.count("gen_ai_server_request_duration_count", gen_ai_operation_name="chat", **labels) == 1
    ask(gateway, model="unlisted")
    assert "agw.ai.usage.cost.total" not in gateway.logged


@bundled_only
@pytest.mark.parametrize("kind", ["completions", "passthrough"])
def test_no_call_follows_a_stream_on_its_connection(gateway, backend, kind):
    model = {"name": "m", "hostOverride": backend.host, "provider": {"openAI": {}}}
    gateway.load([{"ai": model}], ai={"routes": {"*": kind}})
    backend.answer = lambda call: call.stream_like_llama_cpp("[DONE]")
    call = {"model": "m", "messages": [], "stream": True}
    assert [gateway.post(json=call).text for _ in range(3)] == ["data: [DONE]\n\n"] * 3
