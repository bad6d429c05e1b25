"""The specialist gives the same answer in-process and behind a hop."""

import json

import pytest

from tests.stack.agent.caller import Caller, failure, state, tool_results, wait_until

QUESTION = "ask the specialist about inventory"
HOP = {"AGENT_SPECIALIST_URL": "http://localhost:8081"}


@pytest.fixture
def specialist(stack):
    stack.start("specialist")
    return Caller(stack.urls["specialist"])


def test_a_hop_changes_neither_the_answer_nor_the_bill(stack, admin, specialist):
    local = admin.send(QUESTION)
    assert specialist.rpc("ListTasks")["tasks"] == []
    assert stack.call("model", "calls")[-2]["tools"] == ["search_service_logs"]
    stack.restart("agent", **HOP)
    remote = admin.send(QUESTION)
    assert "pool" in tool_results(local)[0]["answer"]
    assert tool_results(remote) == tool_results(local)
    assert remote["metadata"] == local["metadata"] and local["metadata"]["usage"]["modelCalls"] == 4
    assert [state(task) for task in specialist.rpc("ListTasks")["tasks"]] == ["COMPLETED"]


def test_in_process_it_shares_the_call_cap(stack, admin):
    stack.restart("agent", AGENT_A2A_MAX_LLM_CALLS=2)
    task = admin.send(QUESTION)
    assert (failure(task)[1]["bound"], task["metadata"]["usage"]["modelCalls"]) == ("model_calls", 2)


def test_a_cancellation_crosses_the_hop(stack, admin, specialist):
    stack.restart("agent", **HOP)
    stack.call("tools", "script", behaviour="stall")
    task = admin.send(QUESTION, wait=False)
    wait_until(lambda: stack.call("tools", "calls"))
    (remote,) = specialist.rpc("ListTasks", status="TASK_STATE_WORKING")["tasks"]
    admin.cancel(task)
    assert state(specialist.settled(remote)) == "CANCELED"


def test_a_specialist_that_is_down_is_a_tool_error(stack, admin, specialist):
    stack.kill("specialist")
    stack.restart("agent", **HOP)
    assert tool_results(admin.send(QUESTION)) == [
        {"error": "The specialist gave no answer. It could not be reached."}
    ]


def test_one_trace_runs_through_agent_specialist_and_tools(stack, admin, specialist):
    stack.restart("agent", **HOP)
    trace, caller = "ab" * 16, "cd" * 8
    admin.send(QUESTION)
    admin.http.headers["traceparent"] = f"00-{trace}-{caller}-01"
    admin.send(QUESTION)
    files = (stack.state / "spans").glob("*.jsonl")
    spans = {
        span["span_id"]: span for file in files for span in map(json.loads, file.read_text().splitlines())
    }
    assert {span["trace_id"] for span in spans.values()} == {trace}

    def ancestry(span):
        above = [] if span["parent_id"] == caller else ancestry(spans[span["parent_id"]])
        return [*above, f"{span['service']} {span['name']}"]

    paths = [ancestry(span) for span in spans.values()]
    assert ["agent invoke_agent", "agent chat lab-model"] in paths
    assert max(paths, key=len) == [
        "agent invoke_agent",
        "agent execute_tool ask_specialist",
        "specialist invoke_agent",
        "specialist execute_tool search_service_logs",
        "tools tools/call search_service_logs",
    ]
