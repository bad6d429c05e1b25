"""The card, the three interfaces, and the errors of A2A 1.0."""

import json

import pytest
from a2a.types import AgentCard
from a2a.utils.proto_utils import validate_proto_required_fields
from google.protobuf.json_format import ParseDict

from tests.stack.agent.caller import (
    IDENTITY,
    RESTART,
    STATUS,
    Caller,
    RpcError,
    answer,
    client,
    envelope,
    message,
    sse,
    state,
)

REST = "/a2a/v1/rest"
JSON = {"Content-Type": "application/json"}


def old_message(text):
    return {"messageId": "m1", "role": "user", "parts": [{"kind": "text", "text": text}]}


@pytest.fixture
def old(stack):
    """A 0.3 client, which sends no version."""
    with client(stack.urls["agent"], **{IDENTITY: "ops-admin"}) as http:
        yield http


def test_the_card_is_valid_public_and_names_the_real_port(stack):
    origin = stack.urls["agent"]
    calls = len(stack.call("model", "calls"))
    with client() as http:
        card = http.get(f"{origin}/.well-known/agent-card.json").json()
    validate_proto_required_fields(ParseDict(card, AgentCard(), ignore_unknown_fields=True))
    assert card["name"] == "AgentOps Agent"
    assert [skill["id"] for skill in card["skills"]] == ["incident-triage", "remediation"]
    assert (card["url"], card["protocolVersion"], card["preferredTransport"]) == (
        f"{origin}/",
        "0.3",
        "JSONRPC",
    )
    assert [
        (each["url"], each["protocolBinding"], each["protocolVersion"])
        for each in card["supportedInterfaces"]
    ] == [
        (f"{origin}/", "JSONRPC", "0.3"),
        (f"{origin}/a2a/v1/invoke", "JSONRPC", "1.0"),
        (f"{origin}{REST}", "HTTP+JSON", "1.0"),
    ]
    assert len(stack.call("model", "calls")) == calls


def test_no_cors_headers_are_sent(old):
    headers = {"Origin": "http://localhost:8001", "Access-Control-Request-Method": "POST"}
    for response in (
        old.options("/", headers=headers),
        old.get("/.well-known/agent-card.json", headers=headers),
    ):
        assert not [name for name in response.headers if name.startswith("access-control")]


def test_a_task_shows_its_calls_results_and_usage(stack, admin):
    task = admin.send(STATUS)
    assert state(task) == "COMPLETED" and "degraded" in answer(task)
    assert admin.get(task) == task
    _, call, result = task["history"]
    assert call["parts"][0]["metadata"] == {"adk_type": "function_call"}
    assert call["parts"][0]["data"]["args"] == {"name": "inventory"}
    assert result["parts"][0]["data"]["id"] == call["parts"][0]["data"]["id"]
    assert result["parts"][0]["data"]["response"]["status"] == "degraded"
    spent = [each["usage"]["total_tokens"] for each in stack.call("model", "calls")[-2:]]
    shown = [
        each["metadata"]["adk_usage_metadata"]["totalTokenCount"] for each in (call, task["artifacts"][0])
    ]
    assert shown == spent
    assert task["metadata"]["usage"]["totalTokenCount"] == sum(spent)
    assert task["metadata"]["usage"]["modelCalls"] == 2


@pytest.mark.parametrize("path", ["/", "/a2a/invoke"])
def test_0_3_sends_gets_lists_resubscribes_and_cancels(old, path):
    def rpc(method, **params):
        return old.post(path, json=envelope(method, **params))

    task = rpc("message/send", message=old_message(RESTART)).json()["result"]
    assert (task["kind"], task["status"]["state"]) == ("task", "input-required")
    assert rpc("tasks/get", id=task["id"]).json()["result"] == task
    assert rpc("tasks/list", contextId=task["contextId"]).json()["result"]["tasks"] == [task]
    assert [event["result"] for event in sse(rpc("tasks/resubscribe", id=task["id"]))] == [task]
    assert rpc("tasks/cancel", id=task["id"]).json()["result"]["status"]["state"] == "canceled"
    assert rpc("tasks/cancel", id=task["id"]).json()["error"]["code"] == -32002


@pytest.mark.parametrize(("text", "end"), [(STATUS, "completed"), (RESTART, "input-required")])
def test_only_the_last_event_of_a_0_3_stream_is_final(old, text, end):
    response = old.post("/", json=envelope("message/stream", message=old_message(text)))
    *earlier, last = (event["result"] for event in sse(response))
    assert (last["status"]["state"], last["final"]) == (end, True)
    assert not any(event.get("final") for event in earlier)


def test_http_json_serves_the_same_tasks(admin):
    http = admin.http
    events = list(sse(http.post(f"{REST}/message:stream", json={"message": message(STATUS)})))
    assert state(events[-1]["statusUpdate"]) == "COMPLETED"
    task = http.post(f"{REST}/message:send", json={"message": message(RESTART)}).json()["task"]
    assert http.get(f"{REST}/tasks/{task['id']}").json() == task == admin.get(task)
    assert http.get(f"{REST}/tasks", params={"contextId": task["contextId"]}).json()["tasks"] == [task]
    assert list(sse(http.post(f"{REST}/tasks/{task['id']}:subscribe"))) == [{"task": task}]
    assert state(http.post(f"{REST}/tasks/{task['id']}:cancel").json()) == "CANCELED"


@pytest.mark.parametrize(
    ("version", "works"),
    [(None, "0.3"), ("", "0.3"), ("0.3", "0.3"), ("0.3.0", "0.3"), ("1.0", "1.0"), ("1.0.1", "1.0")]
    + [(unknown, None) for unknown in ("0.2", "1.1", "2.0", "1", "junk")],
)
def test_the_version_must_match_in_major_and_minor(old, version, works):
    headers = {} if version is None else {"A2A-Version": version}
    for method, speaks in (("tasks/get", "0.3"), ("GetTask", "1.0")):
        reply = old.post("/", json=envelope(method, id="none"), headers=headers).json()
        assert reply["error"]["code"] == (-32001 if works == speaks else -32009)
    assert old.get(f"{REST}/tasks", headers=headers).status_code == (200 if works == "1.0" else 400)


def test_the_version_may_be_in_the_query(old):
    assert "result" in old.post("/a2a/v1/invoke?A2A-Version=1.0", json=envelope("ListTasks")).json()
    assert old.get(f"{REST}/tasks?A2A-Version=1.0").status_code == 200


@pytest.mark.parametrize(
    ("body", "code", "reason"),
    [
        ({"message": message("hi", taskId="none")}, -32001, "TASK_NOT_FOUND"),
        (
            {"message": message({"raw": "AAAA", "mediaType": "image/png"})},
            -32005,
            "CONTENT_TYPE_NOT_SUPPORTED",
        ),
        (
            {"message": message({"text": "<b>", "mediaType": "text/html"})},
            -32005,
            "CONTENT_TYPE_NOT_SUPPORTED",
        ),
        ({"message": message({"data": {"a": 1}})}, -32005, "CONTENT_TYPE_NOT_SUPPORTED"),
        (
            {
                "message": message("hi"),
                "configuration": {"taskPushNotificationConfig": {"url": "http://a.invalid"}},
            },
            -32003,
            "PUSH_NOTIFICATION_NOT_SUPPORTED",
        ),
        ({}, -32602, "INVALID_PARAMS"),
        ({"message": message("hi", parts=[])}, -32602, "INVALID_PARAMS"),
        ({"message": message({})}, -32602, "INVALID_PARAMS"),
        ({"message": message("  ")}, -32602, "INVALID_PARAMS"),
        ({"message": message("hi", messageId="")}, -32602, "INVALID_PARAMS"),
        ({"message": message("hi", role="ROLE_AGENT")}, -32602, "INVALID_PARAMS"),
        ({"message": message("hi", contextId="c" * 256)}, -32602, "INVALID_PARAMS"),
        ({"message": message("hi"), "configuration": {"historyLength": -1}}, -32602, "INVALID_PARAMS"),
    ],
)
def test_a_bad_message_is_refused_alike_everywhere_and_creates_no_task(admin, body, code, reason):
    before = admin.rpc("ListTasks", pageSize=1)["totalSize"]
    for method in ("SendMessage", "SendStreamingMessage"):
        error = admin.http.post("/a2a/v1/invoke", json=envelope(method, **body)).json()["error"]
        assert (error["code"], error["data"][0]["reason"]) == (code, reason)
    response = admin.http.post(f"{REST}/message:send", json=body)
    assert response.status_code == (404 if code == -32001 else 400)
    assert response.json()["error"]["details"][0]["reason"] == reason
    assert admin.rpc("ListTasks", pageSize=1)["totalSize"] == before


def test_what_a_finished_task_and_a_missing_capability_refuse(admin):
    task = admin.send(STATUS)
    for method, params, code in [
        ("CancelTask", {"id": task["id"]}, -32002),
        ("SubscribeToTask", {"id": task["id"]}, -32004),
        ("SendMessage", {"message": message("more", taskId=task["id"])}, -32004),
        ("SendMessage", {"message": message("more", taskId=task["id"], contextId="other")}, -32602),
        ("GetExtendedAgentCard", {}, -32004),
        ("ListTaskPushNotificationConfigs", {"taskId": task["id"]}, -32003),
        ("GetTask", {}, -32602),
        ("GetTask", {"id": 7}, -32602),
        ("ListTasks", {"pageSize": 101}, -32602),
        ("ListTasks", {"pageToken": "nonsense"}, -32602),
        ("ListTasks", {"status": "working"}, -32602),
        ("ListTasks", {"status": 99}, -32602),
        ("Dance", {}, -32601),
    ]:
        with pytest.raises(RpcError) as refusal:
            admin.rpc(method, **params)
        assert refusal.value.code == code, (method, params)


def _old_send(part):
    return json.dumps(envelope("message/send", message={**old_message(""), "parts": [part]}))


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("{", -32700),
        (b"\xff\xfe", -32700),
        pytest.param("[" * 100_000, -32700, id="endless nesting"),
        (_old_send({"kind": "text", "text": "\ud800"}), -32700),
        (_old_send({"kind": "data", "data": {"a": float("nan")}}), -32700),
        (_old_send({"kind": "data", "data": {"a": 10**400}}), -32600),
        (_old_send({"kind": "data", "data": {"a": json.loads("[" * 30 + "]" * 30)}}), -32600),
        pytest.param(_old_send({"kind": "data", "data": {"a": [0] * 10_000}}), -32600, id="too many values"),
        ("[]", -32600),
        ('{"jsonrpc": "1.0", "id": 1, "method": "tasks/get"}', -32600),
        ('{"jsonrpc": "2.0", "id": true, "method": "tasks/get"}', -32600),
        ('{"jsonrpc": "2.0", "id": 1, "method": "tasks/get", "params": [1]}', -32602),
        (json.dumps(envelope("tasks/get", id="a", historyLength=2**40)), -32602),
        (_old_send({"kind": "file", "file": {"bytes": "A"}}), -32602),
        (_old_send({"kind": "data", "data": {}, "metadata": {"data_part_compat": True}}), -32602),
        (_old_send({"kind": "text"}), -32602),
    ],
)
def test_a_malformed_body_gets_its_code_and_no_exception_text(old, body, code):
    response = old.post("/", content=body, headers=JSON)
    assert response.json()["error"]["code"] == code
    assert not any(leak in response.text for leak in ("Traceback", "pydantic", "codec", "recursion"))


def test_the_deepest_json_that_is_accepted_can_be_read_back(admin):
    deepest = json.loads('{"a":' * 20 + "1" + "}" * 20)
    task = admin.send("hello", metadata=deepest)
    assert admin.get(task)["history"][0]["metadata"] == deepest
    with pytest.raises(RpcError, match="nested"):
        admin.send("hello", metadata={"a": deepest})


def test_a_body_saved_with_a_byte_order_mark_is_read(admin):
    params = {"message": message(STATUS)}
    for path, body in (
        ("/a2a/v1/invoke", envelope("SendMessage", **params)),
        (f"{REST}/message:send", params),
    ):
        response = admin.http.post(path, content=json.dumps(body).encode("utf-8-sig"), headers=JSON)
        assert "TASK_STATE_COMPLETED" in response.text


def test_a_post_that_needs_no_preflight_and_a_huge_one_are_refused(old):
    body = json.dumps(envelope("message/send", message=old_message(STATUS)))
    assert old.post("/", content=body, headers={"Content-Type": "text/plain"}).status_code == 415
    assert old.post("/", content=body).status_code == 415
    assert old.post("/", content=body.ljust(2**21 + 1), headers=JSON).status_code == 413


def test_listing_pages_filters_and_trims(stack):
    lister = Caller(stack.urls["agent"], "lister")
    made = [lister.send(text) for text in (STATUS, RESTART, STATUS, STATUS, RESTART)]
    newest_first = [task["id"] for task in reversed(made)]
    listed, token = [], ""
    for size in (2, 2, 1):
        page = lister.rpc("ListTasks", pageSize=2, pageToken=token, historyLength=0)
        assert (len(page["tasks"]), page["totalSize"]) == (size, 5)
        listed, token = listed + page["tasks"], page["nextPageToken"]
    assert ([task["id"] for task in listed], token) == (newest_first, "")
    assert not any("history" in task or "artifacts" in task for task in listed)
    assert lister.rpc("ListTasks", status="TASK_STATE_INPUT_REQUIRED")["totalSize"] == 2
    since = lister.rpc(
        "ListTasks", statusTimestampAfter=made[3]["status"]["timestamp"], includeArtifacts=True
    )
    assert [len(task["artifacts"]) for task in since["tasks"]] == [0, 1]
