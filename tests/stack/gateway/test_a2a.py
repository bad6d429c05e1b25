import gzip
import json

import pytest

CARD = "/.well-known/agent-card.json"
RAW = "http://agent.invalid:8080"


def test_only_the_interfaces_move_to_the_gateway(gateway, backend):
    def card(*urls):
        others = {"additionalInterfaces": [{"url": RAW}], "signatures": [{"signature": "x"}], "name": "é"}
        return {"url": RAW, "supportedInterfaces": [{"url": url} for url in urls], **others}

    gateway.load(a2a={})
    backend.always(card(RAW, f"{RAW}/a2a?v=1", "agent.invalid:50051", "not a url", 7))
    expected = card(f"{gateway.url}/", f"{gateway.url}/a2a?v=1", gateway.url, "not a url", 7)
    assert gateway.get(CARD).text == json.dumps(expected, separators=(",", ":"), ensure_ascii=False)


@pytest.mark.parametrize(
    ("path", "headers", "base"),
    [
        (CARD, {}, "http://public.test:1"),
        ("/ops/.well-known/agent.json?v=1", {}, "http://public.test:1/ops?v=1"),
        (CARD, {"x-forwarded-proto": "https, http", "x-forwarded-host": "other"}, "https://public.test:1"),
    ],
)
def test_a_lone_url_becomes_the_address_that_the_client_used(gateway, backend, path, headers, base):
    gateway.load(a2a={})
    backend.always({"url": f"{RAW}/rpc"})
    assert gateway.get(path, headers={"host": "public.test:1", **headers}).json() == {"url": base}


def test_without_the_policy_the_card_is_untouched(gateway, backend):
    gateway.load()
    backend.always({"url": RAW})
    assert gateway.get(CARD).json() == {"url": RAW}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (({"name": "a"},), "missing URL (no 'url' or 'supportedInterfaces' field)"),
        ((b"Not Found", 404), "invalid JSON"),
        ((gzip.compress(b'{"url": "a"}'), 200, {"content-encoding": "gzip"}), "invalid JSON"),
        (({"url": "a" * 2**21},), "invalid JSON"),
    ],
)
def test_a_card_that_cannot_be_rewritten_is_a_503(gateway, backend, answer, cause):
    gateway.load(a2a={})
    backend.always(*answer)
    response = gateway.get(CARD)
    assert (response.status_code, response.text) == (503, f"processing failed: agent card {cause}")
    assert gateway.logged["reason"] == "Internal"


TASK = {"kind": "task", "status": {"state": "completed"}}


@pytest.mark.parametrize(
    ("answer", "fields"),
    [
        ({"result": TASK}, {"response.outcome": "success", "result.kind": "task", "task.state": "completed"}),
        ({"result": {"task": TASK}}, {"response.outcome": "success"}),
        ({"error": {"code": -32001}}, {"response.outcome": "error", "response.error_code": -32001}),
        ([], {"response.outcome": "unknown"}),
        (b"data: {}\n\n", {}),
    ],
)
def test_the_log_says_how_a_call_went(gateway, backend, answer, fields):
    gateway.load(a2a={})
    backend.always(answer)
    gateway.post(json={"method": "message/send"})
    logged = {name[4:]: value for name, value in gateway.logged.items() if name.startswith("a2a.")}
    assert logged == {"method": "message/send", **fields}


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (b"{oops", "application/json"),
        (b"[" * 100_000, "application/json"),
        (b'{"method": "a"}', "text/plain"),
    ],
    ids=["malformed", "deep", "not declared"],
)
def test_a_call_is_forwarded_unvalidated(gateway, backend, body, kind):
    gateway.load(a2a={})
    assert gateway.post(content=body, headers={"content-type": kind}).status_code == 200
    assert (backend.seen[0].body, gateway.logged["a2a.method"]) == (body, "unknown")
