import json
import re
from datetime import datetime

import httpx
import pytest

from stack.launcher import Stack
from stack.protocols import cards

MANIFEST, TASKS, MESSAGES = (f"/api/a2a/{name}" for name in ("manifest", "tasks", "messages"))
TASK = {"taskId": "t-1", "input": {"prompt": "say one two three"}}
MESSAGE = {"sender": "planner", "role": "agent", "content": "say hello"}


@pytest.fixture(scope="module")
def running():
    with Stack(["studio", "model"]) as stack:
        yield stack


@pytest.fixture
def stack(running):
    yield running
    running.reset()


@pytest.fixture(scope="module")
def http(running):
    with httpx.Client(base_url=running.urls["studio"], trust_env=False, timeout=30) as client:
        yield client


def events(response):
    for line in response.iter_lines():
        if data := line.removeprefix("data: "):
            yield data if data == "[DONE]" else json.loads(data)


def bearer(stack, subject="ops-admin", **claims):
    return {"Authorization": f"Bearer {stack.token(subject, **claims)}"}


def test_the_manifest_is_studios_own_and_not_an_agent_card(stack, http):
    response = http.get(MANIFEST)
    manifest, origin = response.json(), stack.urls["studio"]
    assert response.headers["access-control-allow-origin"] == "*"
    assert (manifest["name"], manifest["protocolVersion"]) == ("agent-studio-orchestrator", "1.0.0")
    assert [each["id"] for each in manifest["capabilities"]] == [
        "visual_graph_orchestration",
        "mcp_tool_execution",
    ]
    assert manifest["auth"] == {"type": "none"}
    assert manifest["endpoints"] == {
        "tasks": origin + TASKS,
        "stream": f"{origin}{TASKS}?stream=true",
        "messages": origin + MESSAGES,
        "health": f"{origin}/api/health",
    }
    assert {"supportedInterfaces", "skills"} <= {problem.field for problem in cards.problems(manifest)}


@pytest.mark.parametrize(
    ("headers", "origin"),
    [
        ({"Host": "inner"}, "http://inner"),
        ({"Host": "inner", "X-Forwarded-Proto": "HTTPS"}, "https://inner"),
        (
            {"X-Forwarded-Host": "a.example:8443, b", "X-Forwarded-Proto": "https, http"},
            "https://a.example:8443",
        ),
        ({"X-Forwarded-Host": "[::1]:80"}, "http://[::1]:80"),
        ({"X-Forwarded-Host": "a.example/<script>"}, None),
        ({"X-Forwarded-Proto": "javascript"}, None),
    ],
)
def test_endpoints_follow_the_forwarded_origin(http, headers, origin):
    response = http.get(MANIFEST, headers=headers)
    assert response.status_code == (200 if origin else 400)
    assert response.json().get("endpoints", {}).get("tasks") == (origin and origin + TASKS)


def test_health(http):
    health = http.get("/api/health").json()
    assert datetime.fromisoformat(health.pop("timestamp")).tzname() == "UTC"
    assert health == {"status": "ok", "service": "agent-studio"}


@pytest.mark.parametrize("path", [MANIFEST, TASKS, MESSAGES])
def test_any_origin_passes_the_preflight(http, path):
    response = http.options(path, headers={"Origin": "http://evil.invalid"})
    assert (response.status_code, response.headers["access-control-allow-origin"]) == (204, "*")


def test_anybody_can_run_a_task(stack, http):
    response = http.post(TASKS, json=TASK | {"capability": "made-up"})
    task = response.json()
    assert response.headers["access-control-allow-origin"] == "*"
    assert task.pop("durationMs") >= 0
    assert task == {
        "taskId": "t-1",
        "status": "completed",
        "result": {
            "output": "one two three",
            "executedBy": "Agent-Studio-A2A-Runtime",
            "capability": "made-up",
        },
        "tokensUsed": stack.call("model", "calls")[-1]["usage"]["output_tokens"],
    }


@pytest.mark.parametrize(
    ("body", "prompt"),
    [
        ({}, "{}"),
        ({"input": {"prompt": "é"}}, "é"),
        ({"input": {"prompt": 7, "by": "é"}}, '{\n  "prompt": 7,\n  "by": "é"\n}'),
        ({"input": "text"}, '"text"'),
    ],
)
def test_defaults_and_what_reaches_the_model(stack, http, body, prompt):
    task = http.post(TASKS, content=json.dumps(body).encode("utf-8-sig")).json()
    assert re.fullmatch(r"a2a_in_\d{13}_[0-9a-z]{5}", task["taskId"])
    assert task["result"]["capability"] == "visual_graph_orchestration"
    assert stack.call("model", "calls")[-1]["messages"][-1] == {"role": "user", "content": prompt}


@pytest.mark.parametrize("query", ["", "?stream=true"])
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "not JSON"),
        ('{"input": NaN}', "not JSON"),
        ('{"input": "\\ud800"}', "not JSON"),
        ("[" * 9999, "not JSON"),
        ("null", "JSON object"),
        (" " * 1_100_000, "over 1048576 bytes"),
        (json.dumps({"taskId": "x" * 300}), "taskId"),
        ('{"input":' + "[" * 150 + "0," * 9999 + "0" + "]" * 150 + "}", "once formatted"),
    ],
    ids=range(8),
)
def test_a_malformed_task_is_a_500_and_studio_goes_on(http, query, body, cause):
    response = http.post(TASKS + query, content=body)
    failure = response.json()
    assert (response.status_code, failure["taskId"], failure["status"]) == (500, "error", "failed")
    assert cause in failure["error"]
    assert http.get("/api/health").is_success


@pytest.mark.parametrize("trouble", ["error", "fail_mid_stream", "down"])
def test_a_model_failure_in_each_endpoints_own_shape(stack, http, trouble):
    if trouble == "down":
        stack.kill("model")
    else:
        stack.call("model", "script", behaviour=trouble)
    task = http.post(TASKS, json=TASK)
    assert (task.status_code, task.json()["taskId"]) == (500, "error")
    assert "127.0.0.1" not in task.text
    stream = http.post(f"{TASKS}?stream=true", json=TASK)
    *before, last = events(stream)
    assert (stream.status_code, list(last)) == (200, ["error"])
    assert all("chunk" in event for event in before)
    message = http.post(MESSAGES, json=MESSAGE, headers=bearer(stack))
    assert (message.status_code, set(message.json())) == (502, {"success", "error", "timestamp"})


def test_a_stream_is_unbuffered_and_ends_with_done(stack, http):
    stack.call("model", "script", behaviour="pause_mid_stream", after_chunks=1)
    with http.stream("POST", f"{TASKS}?stream=true", json=TASK) as response:
        assert response.headers["content-type"] == "text/event-stream"
        assert response.headers["access-control-allow-origin"] == "*"
        stream = events(response)
        assert next(stream) == {"chunk": "one", "taskId": "t-1"}
        stack.call("model", "release")
        assert list(stream) == [
            {"chunk": " two", "taskId": "t-1"},
            {"chunk": " three", "taskId": "t-1"},
            "[DONE]",
        ]


def test_a_caller_that_leaves_ends_the_model_call(stack, http):
    stack.call("model", "script", behaviour="pause_mid_stream", after_chunks=1)
    with http.stream("POST", f"{TASKS}?stream=true", json=TASK) as response:
        next(events(response))
    stack.call("model", "wait_for_calls", count=len(stack.call("model", "calls")), finished=True)
    assert stack.call("model", "calls")[-1]["hung_up"]


def test_a_message_is_answered_for_a_known_caller(stack, http):
    message = MESSAGE | {"turn": 4, "metadata": {"sessionId": "s-1"}}
    reply = http.post(MESSAGES, json=message, headers=bearer(stack)).json()
    assert reply.pop("timestamp") > 1e12
    assert reply == {
        "success": True,
        "reply": "hello",
        "sender": "Agent-Studio-Node",
        "turn": 5,
        "sessionId": "s-1",
    }


def test_a_message_needs_a_good_token(stack, http):
    calls = len(stack.call("model", "calls"))
    faults = [{"lifetime_s": -1}, {"aud": "elsewhere"}, {"iss": "elsewhere"}, {"exp": None}, {"nbf": 2**40}]
    forged = {
        "Authorization": bearer(stack)["Authorization"][:-20] + bearer(stack, "other")["Authorization"][-20:]
    }
    for headers in [{}, {"Authorization": "Bearer x"}, forged, *(bearer(stack, **fault) for fault in faults)]:
        response = http.post(MESSAGES, json=MESSAGE, headers=headers)
        assert (response.status_code, response.json()["code"]) == (401, "UNAUTHENTICATED")
    assert len(stack.call("model", "calls")) == calls


@pytest.mark.parametrize(
    ("body", "code"), [("{", "BAD_REQUEST"), (json.dumps(MESSAGE | {"role": "boss"}), "VALIDATION_ERROR")]
)
def test_a_malformed_message_is_a_400(stack, http, body, code):
    response = http.post(MESSAGES, content=body, headers=bearer(stack))
    assert (response.status_code, response.json()["code"]) == (400, code)


def test_each_user_has_thirty_messages_a_minute(stack, http):
    def status(headers):
        return http.post(MESSAGES, json=MESSAGE, headers=headers).status_code

    stack.advance_clock(60)
    first = bearer(stack)
    assert [status(first) for _ in range(31)] == [200] * 30 + [429]
    assert status(bearer(stack, "ops-viewer")) == 200
    stack.advance_clock(60)
    assert status(first) == 200


def test_it_reaches_its_model_through_a_secured_gateway():
    with Stack(["gateway", "studio", "model"], profile="secured") as stack:
        task = httpx.post(stack.urls["studio"] + TASKS, json=TASK, trust_env=False, timeout=30).json()
        assert task["result"]["output"] == "one two three"
        assert [line["protocol"] for line in stack.access_log()] == ["llm"]
