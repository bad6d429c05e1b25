"""Crashes, shutdowns, cancellation, disconnects and streams."""

import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from stack.launcher import Stack
from tests.stack.agent.caller import (
    RESTART,
    STATUS,
    Caller,
    RpcError,
    answer,
    audit_rows,
    failure,
    rows,
    state,
    tool_results,
    wait_until,
)

SPEECH = "one two three four five six"


def artifacts(events):
    return [event["artifactUpdate"] for event in events if "artifactUpdate" in event]


def text(update):
    return update["artifact"]["parts"][0]["text"]


def stored_state(stack, task):
    return rows(stack, "SELECT state FROM tasks WHERE id = ?", task["id"])[0]["state"]


def test_a_crash_fails_running_tasks_and_keeps_the_rest(stack, admin, stalled_task):
    done, paused, running = admin.send(STATUS), admin.send(RESTART), stalled_task()
    stack.kill("agent")
    assert stored_state(stack, running) == "TASK_STATE_WORKING"
    stack.start("agent")
    assert stored_state(stack, running) == "TASK_STATE_FAILED"
    assert "crash" in failure(admin.get(running))[0]
    assert (admin.get(done), admin.get(paused)) == (done, paused)
    assert state(admin.decide(paused)) == "COMPLETED" and len(audit_rows(stack, paused)) == 1
    assert STATUS in answer(admin.send("what did I ask before?", contextId=done["contextId"]))


def test_shutdown_refuses_new_work_and_lets_running_work_finish(stack, admin, stalled_task):
    stack.restart("agent", AGENT_DRAIN_TIMEOUT_S=60)
    task = stalled_task()
    psutil.Process(stack.pids["agent"]).send_signal(signal.SIGTERM)
    wait_until(lambda: admin.http.get("/healthz").status_code == 503)
    with pytest.raises(RpcError, match="shutting down"):
        admin.send(STATUS)
    with admin.events("SubscribeToTask", id=task["id"]) as events:
        stack.call("model", "release")
        assert state(list(events)[-1]["statusUpdate"]) == "COMPLETED"
    stack.stop("agent")
    assert stored_state(stack, task) == "TASK_STATE_COMPLETED"


def test_work_that_outlasts_the_drain_is_failed_and_its_stream_says_so(stack, admin, stalled_task):
    stack.restart("agent", AGENT_DRAIN_TIMEOUT_S=0)
    task = stalled_task()
    with admin.events("SubscribeToTask", id=task["id"]) as events:
        stack.stop("agent")
        assert "shutdown" in failure(list(events)[-1]["statusUpdate"])[0]
    assert stored_state(stack, task) == "TASK_STATE_FAILED"


def test_cancelling_hangs_up_on_the_model_and_ends_every_stream(stack, admin, stalled_task):
    task = stalled_task()
    with (
        admin.events("SubscribeToTask", id=task["id"]) as one,
        admin.events("SubscribeToTask", id=task["id"]) as two,
    ):
        assert state(admin.cancel(task)) == "CANCELED"
        seen = list(one)
        assert seen == list(two) and state(seen[-1]["statusUpdate"]) == "CANCELED"
    wait_until(lambda: stack.call("model", "calls")[-1]["hung_up"])
    assert stored_state(stack, task) == "TASK_STATE_CANCELED"
    assert stack.call("tools", "calls") == []


def test_cancelling_during_a_tool_call_stops_the_loop(stack, admin):
    stack.call("tools", "script", behaviour="stall")
    task = admin.send(STATUS, wait=False)
    wait_until(lambda: stack.call("tools", "calls"))
    cancelled = admin.cancel(task)
    stack.call("tools", "reset")
    assert state(admin.send(STATUS, contextId=task["contextId"])) == "COMPLETED"
    assert admin.get(task) == cancelled and tool_results(cancelled) == []


def test_a_cancelled_task_cannot_be_approved(stack, admin):
    task = admin.send(RESTART)
    admin.cancel(task)
    with pytest.raises(RpcError, match="canceled"):
        admin.decide(task)
    assert audit_rows(stack, task) == []


def test_without_token_streaming_the_answer_comes_whole(admin):
    with admin.stream(f"repeat after me: {SPEECH}") as events:
        assert [text(update) for update in artifacts(events)] == [SPEECH]


def test_a_disconnect_cancels_nothing_and_a_new_subscriber_catches_up(stack, admin):
    stack.restart("agent", AGENT_A2A_STREAMING=True)
    stack.call("model", "script", behaviour="pause_mid_stream", after_chunks=2)
    with admin.stream(f"repeat after me: {SPEECH}") as events:
        task = next(events)["task"]
        chunks = (event for event in events if "artifactUpdate" in event)
        first_words = "".join(text(next(chunks)["artifactUpdate"]) for _ in range(2))
    assert state(admin.get(task)) == "WORKING" and answer(admin.get(task)) == ""
    with admin.events("SubscribeToTask", id=task["id"]) as events:
        stack.call("model", "release")
        *partial, final = artifacts(events)
    assert text(partial[0]) == first_words
    assert [update.get("append", False) for update in partial] == [False] + [True] * (len(partial) - 1)
    assert all(update["artifact"]["metadata"] == {"adk_partial": True} for update in partial)
    assert "".join(map(text, partial)) == text(final) == answer(admin.get(task)) == SPEECH
    assert final["lastChunk"] and "append" not in final and "adk_partial" not in final["artifact"]["metadata"]


def test_text_from_a_stream_that_died_is_never_stored(stack, admin):
    stack.restart("agent", AGENT_A2A_STREAMING=True)
    stack.call("model", "script", behaviour="fail_mid_stream", after_chunks=3)
    with admin.stream(f"repeat after me: {SPEECH}") as stream:
        events = list(stream)
    assert "".join(map(text, artifacts(events))) == "one two three"
    task = admin.get(events[0]["task"])
    assert failure(task)[1]["error"] == "model_reply_broken" and "artifacts" not in task
    assert rows(stack, "SELECT role FROM session_messages WHERE task_id = ?", task["id"]) == [
        {"role": "user"}
    ]


def test_a_task_whose_end_could_not_be_stored_is_not_left_working(stack, admin, stalled_task):
    task = stalled_task()
    rows(stack, "CREATE TRIGGER broken BEFORE UPDATE ON tasks BEGIN SELECT RAISE(ABORT, 'disk on fire'); END")
    try:
        with admin.events("SubscribeToTask", id=task["id"]) as events:
            stack.call("model", "release")
            assert state(list(events)[-1]["statusUpdate"]) == "FAILED"
        with pytest.raises(RpcError) as refusal:
            admin.get(task)
        assert (refusal.value.code, refusal.value.message) == (-32603, "Internal error")
    finally:
        rows(stack, "DROP TRIGGER broken")
    assert "database" in failure(admin.get(task))[0]


def test_fifty_conversations_at_once_keep_apart(stack):
    def converse(number):
        student = Caller(stack.urls["agent"], f"student-{number}")
        secret = f"<secret {number}>"
        first = student.send(f"repeat after me: {secret}", contextId="shared-by-all")
        written = student.decide(
            student.send("restart the auth service", contextId="shared-by-all"), rationale=secret
        )
        recalled = answer(student.send("what did I ask before?", contextId="shared-by-all"))
        return (
            answer(first) == secret and state(written) == "COMPLETED",
            secret in recalled,
            recalled.count("<secret"),
        )

    with ThreadPoolExecutor(50) as pool:
        assert list(pool.map(converse, range(50))) == [(True, True, 1)] * 50
    audited = {
        (row["approved_by"], row["rationale"]) for row in audit_rows(stack, {"contextId": "shared-by-all"})
    }
    assert audited == {(f"student-{number}", f"<secret {number}>") for number in range(50)}
    assert "locked" not in (stack.state / "logs" / "agent.log").read_text()


def test_the_agent_starts_alone():
    with Stack(["agent", "tools", "model"]) as stack:
        stack.kill("tools")
        stack.kill("model")
        stack.restart("agent", AGENT_MAX_RETRIES=0)
        anyone = Caller(stack.urls["agent"], None)
        assert anyone.http.get("/healthz").status_code == 200
        assert failure(anyone.send(STATUS))[1]["error"] == "tools_unreachable"
        stack.start("tools")
        assert failure(anyone.send(STATUS))[1]["error"] == "model_unreachable"
        stack.start("model")
        assert "degraded" in answer(anyone.send(STATUS))
