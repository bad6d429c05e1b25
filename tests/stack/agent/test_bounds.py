"""Each bound, tripped for real, and what a failing model or tool does to a task."""

import pytest

from tests.stack.agent.caller import RESTART, STATUS, answer, failure, state, tool_results


def model_calls(stack):
    return len(stack.call("model", "calls"))


def test_a_loop_stops_at_the_call_cap(stack, admin):
    stack.call("model", "script", behaviour="loop")
    before = model_calls(stack)
    sentence, metadata = failure(admin.send(STATUS))
    assert metadata["bound"] == "model_calls" and "12 model calls" in sentence
    assert model_calls(stack) - before == 12


def test_the_call_cap_is_for_one_message(stack, admin):
    stack.restart("agent", AGENT_A2A_MAX_LLM_CALLS=1)
    task = admin.decide(admin.send(RESTART))
    assert (state(task), task["metadata"]["usage"]["modelCalls"]) == ("COMPLETED", 2)


@pytest.mark.parametrize("behaviour", ["stall", "pause_mid_stream"])
def test_a_slow_model_times_out_and_is_not_retried(stack, admin, behaviour):
    stack.restart("agent", AGENT_MODEL_TIMEOUT_S=0.1, AGENT_A2A_STREAMING=True)
    stack.call("model", "script", behaviour=behaviour)
    before = model_calls(stack)
    assert failure(admin.send("hello"))[1]["bound"] == "model_timeout"
    assert model_calls(stack) - before <= 1


def test_a_slow_tool_times_out(stack, admin):
    stack.restart("agent", AGENT_TOOL_TIMEOUT_S=0.2)
    stack.call("tools", "script", behaviour="stall")
    assert failure(admin.send(STATUS))[1]["bound"] == "tool_timeout"


def test_the_token_budget_refuses_the_next_call_and_outlives_a_crash(stack, admin):
    stack.restart("agent", AGENT_MAX_TOKENS_PER_SESSION=1)
    first = admin.send("hello")
    assert state(first) == "COMPLETED"
    stack.restart("agent", AGENT_MAX_TOKENS_PER_SESSION=1)
    before = model_calls(stack)
    assert failure(admin.send("hello", contextId=first["contextId"]))[1]["bound"] == "session_tokens"
    assert model_calls(stack) == before
    assert state(admin.send("hello")) == "COMPLETED"


@pytest.mark.parametrize(("status", "tries"), [(503, 3), (429, 1), (403, 1)])
def test_only_a_server_error_is_retried(stack, admin, status, tries):
    stack.call("model", "script", behaviour="error", status=status)
    before = model_calls(stack)
    sentence, metadata = failure(admin.send(STATUS))
    assert (sentence, metadata["http_status"]) == (f"The model call failed with HTTP {status}.", status)
    assert "bound" not in metadata and model_calls(stack) - before == tries


def test_a_retry_rides_out_a_passing_fault(stack, admin):
    stack.call("model", "script", behaviour="error", status=500, times=2)
    assert "inventory" in answer(admin.send(STATUS))


def test_a_tool_that_is_not_on_offer_is_never_called(stack, admin):
    stack.call("model", "script", behaviour="call", tool="drop_database", arguments={})
    assert tool_results(admin.send("hello")) == [{"error": "Unknown tool: drop_database"}]
    assert stack.call("tools", "calls") == []


def test_a_tool_server_that_dies_mid_task_is_an_error_for_the_model(stack, admin, stalled_task):
    task = stalled_task()
    stack.kill("tools")
    stack.call("model", "release")
    task = admin.settled(task)
    assert tool_results(task) == [{"error": "The tool get_service_status could not be reached."}]
    assert state(task) == "COMPLETED"
