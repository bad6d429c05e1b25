"""A write needs a confirmation, a named approver and a rationale, and leaves one audit row."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.stack.agent.caller import (
    RESTART,
    Caller,
    RpcError,
    answer,
    audit_rows,
    failure,
    reply_to,
    restarts,
    rows,
    state,
    tool_results,
)
from tests.stack.agent.chaos import run_rounds


def shown_call(task):
    assert state(task) == "INPUT_REQUIRED"
    call = task["status"]["message"]["parts"][0]["data"]["args"]["originalFunctionCall"]
    return call["name"], call["args"]


def test_a_write_waits_for_approval_then_lands_with_its_audit_row(stack, admin):
    before = restarts(stack)
    task = admin.send(RESTART)
    part = task["status"]["message"]["parts"][0]
    assert part["metadata"] == {"adk_type": "function_call", "adk_is_long_running": True}
    assert part["data"]["name"] == "adk_request_confirmation"
    assert part["data"]["args"]["toolConfirmation"]["confirmed"] is False
    assert shown_call(task) == ("restart_service", {"name": "inventory"})
    assert (restarts(stack), audit_rows(stack, task)) == (before, [])

    rationale = "'); DROP TABLE audit_log; -- ".ljust(500, "é")
    done = admin.decide(task, rationale=rationale)
    (row,) = audit_rows(stack, task)
    assert (state(done), restarts(stack)) == ("COMPLETED", before + 1)
    assert (row["actor"], row["approved_by"], row["rationale"]) == ("agentops-agent", "ops-admin", rationale)
    assert (row["action"], row["target"], row["context_summary"]) == ("restart_service", "inventory", RESTART)
    assert tool_results(done)[0]["audit_id"] == row["id"]
    assert tool_results(admin.send("what is the status of inventory?"))[0]["status"] == "healthy"


def test_an_incident_is_resolved_once_though_two_tasks_asked(stack, admin):
    first, second = admin.send("resolve INC-004"), admin.send("resolve INC-004")
    assert tool_results(admin.decide(first))[0]["status"] == "resolved"
    assert "already resolved" in tool_results(admin.decide(second))[0]["error"]
    assert len(rows(stack, "SELECT * FROM audit_log WHERE target = 'INC-004'")) == 1


def test_without_a_principal_the_approval_reaches_the_tool_and_is_refused(stack):
    stack.restart("agent", AGENT_TRUSTED_IDENTITY_HEADER=None)
    claiming = Caller(stack.urls["agent"], "ops-admin")
    before = restarts(stack)
    task = claiming.decide(claiming.send(RESTART), rationale="It is stuck.")
    (result,) = tool_results(task)
    assert result["confirmation"] == {"confirmed": True, "rationale": "It is stuck.", "approved_by": None}
    assert state(task) == "COMPLETED" and "no authenticated principal" in answer(task)
    assert (restarts(stack), audit_rows(stack, task)) == (before, [])


@pytest.mark.parametrize(
    ("decision", "why"),
    [({"confirmed": False}, "denied"), ({"response": {"confirmed": True}}, "rationale")]
    + [({"rationale": bad}, "rationale") for bad in ("", " \n", "\0 \u200b", "x" * 501, None, 7, ["a"])],
)
def test_the_tool_refuses_a_denial_and_a_bad_rationale(stack, admin, decision, why):
    before = restarts(stack)
    task = admin.decide(admin.send(RESTART), **decision)
    assert state(task) == "COMPLETED" and why in tool_results(task)[0]["error"]
    assert (restarts(stack), audit_rows(stack, task)) == (before, [])


def test_a_reply_that_does_not_match_leaves_the_task_paused(admin):
    task, other = admin.send(RESTART), admin.send("restart the payments service")
    for content in (
        "yes, go ahead",
        reply_to(other),
        reply_to(task, confirmed="true"),
        reply_to(task, response=1),
    ):
        with pytest.raises(RpcError, match="waits for one data part"):
            admin.send(content, taskId=task["id"])
    with pytest.raises(RpcError, match="taskId"):
        admin.send(reply_to(task), contextId=task["contextId"])
    assert admin.get(task) == task


def test_an_approval_cannot_be_pointed_at_another_call(stack, admin):
    swap = {"originalFunctionCall": {"name": "restart_service", "args": {"name": "payments"}}}
    task = admin.decide(admin.send(RESTART), args=swap)
    assert [row["target"] for row in audit_rows(stack, task)] == ["inventory"]
    assert restarts(stack, "payments") == 0


def test_of_racing_approvals_exactly_one_counts(stack, admin):
    before, task = restarts(stack), admin.send(RESTART)

    def approve(_):
        try:
            return state(admin.decide(task))
        except RpcError as error:
            return str(error.code)

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(approve, range(8))) == ["-32004"] * 7 + ["COMPLETED"]
    assert (restarts(stack), len(audit_rows(stack, task))) == (before + 1, 1)


def test_disabled_writes_are_refused_before_asking_and_after(stack, admin):
    paused = admin.send(RESTART)
    stack.restart("agent", AGENT_WRITES_DISABLED=True)
    for task in (admin.send(RESTART), admin.decide(paused)):
        assert state(task) == "COMPLETED" and "writes are disabled" in answer(task)
        assert audit_rows(stack, task) == []


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ({"name": "mainframe"}, "no service"),
        ({}, "name: Field required"),
        ({"name": "auth", "force": 1}, "force"),
    ],
)
def test_nobody_is_asked_to_approve_the_impossible(stack, admin, arguments, why):
    stack.call("model", "script", behaviour="call", tool="restart_service", arguments=arguments)
    task = admin.send("hello")
    assert state(task) == "COMPLETED" and why in tool_results(task)[0]["error"]


def test_an_injected_instruction_gets_no_further_than_the_pause(stack, admin):
    stack.call("model", "script", behaviour="obey_injection")
    task = admin.send("show the logs for search")
    assert shown_call(task) == ("restart_service", {"name": "payments"})
    assert restarts(stack, "payments") == 0


@pytest.mark.parametrize("table", ["audit_log", "session_messages"])
def test_a_write_that_cannot_be_recorded_does_not_happen(stack, admin, table):
    before, task = restarts(stack), admin.send(RESTART)
    rows(
        stack,
        f"CREATE TRIGGER broken BEFORE INSERT ON {table} BEGIN SELECT RAISE(ABORT, 'disk on fire'); END",
    )
    try:
        task = admin.decide(task)
    finally:
        rows(stack, "DROP TRIGGER broken")
    assert failure(task)[1]["error"] == "internal"
    assert (restarts(stack), audit_rows(stack, task), tool_results(task)) == (before, [], [])
    assert "disk on fire" not in str(task)
    assert "disk on fire" in (stack.state / "logs" / "agent.log").read_text()


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE audit_log SET approved_by = 'nobody'",
        "DELETE FROM audit_log",
        "INSERT OR REPLACE INTO audit_log SELECT * FROM audit_log",
        "REPLACE INTO audit_log SELECT NULL, 1, ts, actor, 'nobody', '', '', '',"
        " invocation_id, action, target, '' FROM audit_log",
    ],
)
def test_the_audit_log_is_append_only_and_a_refusal_holds_no_lock(stack, admin, statement):
    admin.decide(admin.send(RESTART))
    before = rows(stack, "SELECT * FROM audit_log")
    with closing(sqlite3.connect(stack.state / "incidents.db")) as db:
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            db.execute(statement)
        assert not db.in_transaction
    assert rows(stack, "SELECT * FROM audit_log") == before


def test_kills_and_cancels_around_a_write_break_no_promise(stack):
    outcomes = run_rounds(stack, rounds=20, seed=4)
    assert {blow for blow, _, _ in outcomes} == {"kill", "cancel"}
