"""Two processes of the agent, with one store or with two."""

import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from stack.launcher import Stack
from stack.support.errors import ConfigError
from tests.stack.agent.caller import (
    RESTART,
    STATUS,
    VERIFIED,
    Caller,
    RpcError,
    answer,
    audit_rows,
    failure,
    restarts,
    rows,
    state,
    tool_results,
)

RECALL = "what did I ask before?"


@pytest.fixture(scope="module")
def shared_stack():
    with Stack(["agent", "replica", "tools", "model"], settings=VERIFIED) as stack:
        yield stack


@pytest.fixture
def other(stack):
    return Caller(stack.urls["replica"])


def code_of(call, *arguments):
    try:
        call(*arguments)
    except RpcError as error:
        return error.code
    return None


@pytest.mark.parametrize("store", [None, "desk.db"])
def test_one_store_carries_a_conversation_and_an_approval(stack, admin, other, store):
    for name in ("agent", "replica") if store else ():
        stack.restart(name, AGENT_STORE=store)
    before, paused = restarts(stack), admin.send(RESTART)
    assert RESTART in answer(other.send(RECALL, contextId=paused["contextId"]))
    assert code_of(Caller(stack.urls["replica"], "ops-viewer").get, paused) == -32001
    assert state(other.decide(paused)) == state(admin.get(paused)) == "COMPLETED"
    assert code_of(admin.decide, paused) == -32004
    assert (restarts(stack) - before, len(audit_rows(stack, paused))) == (1, 1)
    assert bool(rows(stack, "SELECT 1 FROM tasks WHERE id = ?", paused["id"])) == (store is None)


def test_two_stores_share_only_the_world(stack, admin, other):
    stack.restart("replica", AGENT_STORE="replica.db")
    before, paused = restarts(stack), other.send(RESTART)
    assert RESTART not in answer(admin.send(RECALL, contextId=paused["contextId"]))
    assert code_of(admin.decide, paused) == -32001
    other.decide(paused)
    assert tool_results(admin.send(STATUS))[0]["restarts"] == before + 1
    assert len(audit_rows(stack, paused)) == 1


def test_with_a_store_of_its_own_a_write_still_needs_its_audit_row(stack, other):
    stack.restart("replica", AGENT_STORE="replica.db")
    before, paused = restarts(stack), other.send(RESTART)
    rows(stack, "CREATE TRIGGER broken BEFORE INSERT ON audit_log BEGIN SELECT RAISE(ABORT, 'full'); END")
    try:
        task = other.decide(paused)
    finally:
        rows(stack, "DROP TRIGGER broken")
    assert (state(task), restarts(stack), tool_results(task)) == ("FAILED", before, [])


@pytest.mark.parametrize("name", ["../out.db", "state-version", "Incidents.db", "specialist.db"])
def test_a_store_is_a_plain_file_name(stack, name):
    with pytest.raises(ConfigError, match="AGENT_STORE"):
        stack.restart("replica", AGENT_STORE=name)


def test_a_start_fails_only_the_replicas_own_tasks(stack, admin, other, stalled_task):
    paused = admin.send(RESTART)
    count = len(stack.call("model", "calls"))
    stack.call("model", "script", behaviour="stall", times=1)
    other.decide(paused, wait=False)  # The task moves to the replica that takes the approval.
    stack.call("model", "wait_for_calls", count=count + 1)
    running = stalled_task()
    stack.kill("replica")
    assert state(admin.get(paused)) == "WORKING"
    stack.start("replica")
    assert failure(admin.get(paused))[1]["error"] == "interrupted"
    assert state(other.get(running)) == "WORKING"
    stack.call("model", "release")
    assert state(other.settled(running)) == "COMPLETED"


def test_a_subscriber_follows_a_task_in_the_other_replica(stack, other, stalled_task):
    task = stalled_task()
    with other.events("SubscribeToTask", id=task["id"]) as events:
        assert state(next(events)["task"]) == "WORKING"
        stack.call("model", "release")
        *_, artifact, last = events
    assert state(last["statusUpdate"]) == "COMPLETED"
    assert artifact["artifactUpdate"]["artifact"] == other.get(task)["artifacts"][0]


def test_any_replica_can_cancel_the_task_of_a_dead_one(stack, other, stalled_task):
    task = stalled_task()
    stack.kill("agent")
    with other.events("SubscribeToTask", id=task["id"]) as events:
        next(events)
        time.sleep(0.15)  # Let the replica see the dead one's last commit, so that only its own is new.
        other.cancel(task)
        assert [state(event["statusUpdate"]) for event in events] == ["CANCELED"]
    stack.start("agent")
    assert state(other.get(task)) == "CANCELED"


def test_a_shutdown_closes_such_a_stream_and_leaves_the_task(stack, admin, other, stalled_task):
    task = stalled_task()
    with other.events("SubscribeToTask", id=task["id"]) as events:
        next(events)
        stack.stop("replica")
        assert list(events) == []
    assert state(admin.get(task)) == "WORKING"


@pytest.mark.parametrize("model_answers", [False, True])
def test_a_cancel_stops_the_work_in_the_other_replica(stack, admin, other, stalled_task, model_answers):
    task = stalled_task()
    with admin.events("SubscribeToTask", id=task["id"]) as events:
        next(events)
        canceled = other.cancel(task)
        if model_answers:
            stack.call("model", "release")
        assert [state(event["statusUpdate"]) for event in events] == ["CANCELED"]
    stack.restart("agent")  # A clean stop waits for any work that is still running.
    assert admin.get(task) == canceled
    assert "Traceback" not in (stack.state / "logs" / "agent.log").read_text()


def test_two_replicas_that_both_read_a_paused_task_write_once(stack, admin, other):
    before, paused = restarts(stack), admin.send(RESTART)
    with ThreadPoolExecutor() as pool, closing(sqlite3.connect(stack.state / "incidents.db")) as db:
        db.execute("BEGIN IMMEDIATE")  # Both can read the task, and neither can change it yet.
        replies = [pool.submit(code_of, caller.decide, paused) for caller in (admin, other)]
        time.sleep(0.2)
        db.rollback()
    assert {reply.result() for reply in replies} == {None, -32004}
    assert (restarts(stack) - before, len(audit_rows(stack, paused))) == (1, 1)


def test_seeded_races_of_approvals_and_cancels_write_at_most_once(stack, admin, other):
    rng = random.Random(69)

    def act(delay_s, call, task):
        time.sleep(delay_s)
        return code_of(call, task)

    for _ in range(20):
        before, task = restarts(stack), rng.choice([admin, other]).send(RESTART)
        calls = [admin.decide, other.decide, *rng.choice([[], [admin.cancel], [other.cancel]])]
        with ThreadPoolExecutor() as pool:
            replies = [pool.submit(act, rng.uniform(0, 0.1) ** 2, call, task) for call in calls]
        first, second, *cancel = (reply.result() for reply in replies)
        ended = admin.get(task)
        writes = restarts(stack) - before
        assert ended == other.get(task)
        assert writes == len(audit_rows(stack, task)) == len(tool_results(ended)) <= 1
        if cancel == [None]:
            assert state(ended) == "CANCELED" and {first, second} in ({None, -32004}, {-32004})
        else:
            assert (state(ended), writes, {first, second}) == ("COMPLETED", 1, {None, -32004})


def test_a_file_of_the_first_release_opens_and_its_running_task_is_recovered(stack, admin, stalled_task):
    paused, running = admin.send(RESTART), stalled_task()
    stack.kill("agent")
    stack.stop("replica")
    rows(stack, "DROP TABLE task_replicas")
    stack.start("agent")
    assert failure(admin.get(running))[1]["error"] == "interrupted"
    assert state(admin.decide(paused)) == "COMPLETED"
    assert rows(stack, "PRAGMA user_version") == [{"user_version": 1}]
