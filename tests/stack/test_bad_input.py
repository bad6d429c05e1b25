"""Junk in every field of every service's requests: each refuses in its own words, and keeps serving."""

import json
import re
import socket

import pytest

from stack.launcher import Stack
from tests.stack.agent.caller import client, envelope

JUNK = ["true", "1.5", "[[]]", '"\\ud800"', "1" + "0" * 400, "9" * 5000, "[" * 150 + "]" * 150]
EXCEPTION_TEXT = re.compile(
    r"Traceback|Internal Server|-32603|codec|pydantic|unhashable|not iterable|bytes-like|int\(\)"
    r"|Failed to parse|recursion depth|Exceeds the limit|too large to convert"
)
NEW, OLD = {"A2A-Version": "1.0"}, {}
SEND = {
    "message": {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": "hi"}], "metadata": {"a": 1}},
    "configuration": {"historyLength": 1},
}
SEND_0_3 = SEND | {"message": SEND["message"] | {"role": "user", "parts": [{"kind": "text", "text": "hi"}]}}
CALLS = {
    "SendMessage": (NEW, SEND),
    "message/send": (OLD, SEND_0_3),
    "GetTask": (NEW, {"id": "t", "historyLength": 1}),
    "ListTasks": (NEW, {"pageSize": 1, "status": "TASK_STATE_WORKING"}),
}
CHAT = {"model": "m", "messages": [{"role": "user", "content": "hi"}]}
REQUESTS = {
    **{
        f"{service} {method}": (service, "/", headers, envelope(method, **params))
        for service in ("agent", "guard", "door")
        for method, (headers, params) in CALLS.items()
    },
    "agent HTTP+JSON": ("agent", "/a2a/v1/rest/message:send", NEW, SEND),
    "issuer": ("issuer", "/policy/escalations", {}, {"parts": []}),
    "model": ("model", "/v1/chat/completions", {}, CHAT),
    "studio": ("studio", "/api/a2a/tasks", {}, {"taskId": "t", "input": {"prompt": "hi"}}),
}


@pytest.fixture(scope="module")
def stack():
    with Stack(["agent", "tools", "model", "guard", "door", "studio"]) as running:
        yield running


@pytest.fixture(scope="module")
def http():
    with client(**{"Content-Type": "application/json"}) as shared:
        yield shared


def with_one_hole(value):
    yield "HOLE"
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (value | {key: changed} for changed in with_one_hole(inner))
    elif isinstance(value, list):
        yield from ([changed] for inner in value for changed in with_one_hole(inner))


@pytest.mark.parametrize("name", REQUESTS)
def test_no_junk_brings_out_exception_text(stack, http, name):
    service, path, headers, good = REQUESTS[name]
    bodies = [json.dumps(holed).replace('"HOLE"', junk) for holed in with_one_hole(good) for junk in JUNK]
    for body in [*bodies, b"", b"\0" * 9, b'{"a": "\xe9"}', b"[" * 50_000]:
        response = http.post(stack.urls[service] + path, content=body, headers=headers)
        assert not EXCEPTION_TEXT.search(response.text), body[:300]
    assert "Traceback" not in (stack.state / "logs" / f"{service.replace('issuer', 'guard')}.log").read_text()


@pytest.mark.parametrize("name", REQUESTS)
def test_a_byte_order_mark_changes_nothing(stack, http, name):
    service, path, headers, good = REQUESTS[name]
    plain, marked = (
        http.post(stack.urls[service] + path, content=json.dumps(good).encode(encoding), headers=headers)
        for encoding in ("utf-8", "utf-8-sig")
    )
    assert (marked.status_code, marked.json().get("error")) == (plain.status_code, plain.json().get("error"))


@pytest.mark.parametrize("service", ["agent", "guard"])
def test_a_field_of_the_wrong_type_is_named(stack, http, service):
    call = envelope("SendMessage", message=SEND["message"] | {"parts": [{"text": 1}]})
    error = http.post(stack.urls[service], json=call, headers=NEW).json()["error"]
    assert error["code"] == -32602 and "message.parts.text:" in error["message"]


@pytest.mark.parametrize("path", ["tasks?pageSize=x", "tasks/t?historyLength=x"])
def test_junk_in_a_query_is_named(stack, http, path):
    response = http.get(f"{stack.urls['agent']}/a2a/v1/rest/{path}", headers=NEW)
    assert response.status_code == 400 and not EXCEPTION_TEXT.search(response.text)
    assert re.search(r"\?(\w+)", path)[1] in response.json()["error"]["message"]


@pytest.mark.parametrize(("name", "status"), [("model", 400), ("studio", 500)])
def test_a_body_that_is_not_in_its_stated_encoding_is_refused(stack, http, name, status):
    service, path, _, good = REQUESTS[name]
    headers = {"Content-Encoding": "gzip", "Connection": "close"}
    response = http.post(stack.urls[service] + path, json=good, headers=headers)
    assert response.status_code == status and "Content-Encoding" in str(response.json()["error"])


@pytest.mark.parametrize("port", [11434, 8091], ids=["model", "studio"])
def test_malformed_http_is_quoted_neither_back_nor_in_the_log(stack, port):
    with socket.create_connection(("127.0.0.1", stack.ports.actual[port]), 30) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nhost: a\r\nauthorization: Bearer hush\0\r\n\r\n")
        assert connection.makefile("rb").read().endswith(b"\r\n\r\ninvalid request")
    assert not any("hush" in log.read_text() for log in (stack.state / "logs").iterdir())
