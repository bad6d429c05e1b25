"""Kill the agent, or cancel the task, at a random moment around an approved write."""

import http.client
import json
import random
import statistics
import time
from collections import Counter
from contextlib import closing, suppress

from tests.stack.agent import caller
from tests.stack.agent.caller import RESTART, Caller, RpcError, audit_rows, restarts, state, tool_results


def run_rounds(stack, rounds, seed):
    """Returns how often each outcome was seen. Raises AssertionError at the first failed check."""
    rng = random.Random(seed)
    admin = Caller(stack.urls["agent"])
    window_s = 1.5 * statistics.median(_time_an_approval(admin) for _ in range(3))
    outcomes = Counter()
    for number in range(rounds):
        fault = rng.choice(["kill", "cancel"])
        # The write comes early in the window, so early moments are drawn more often.
        # Below zero, the fault comes before the approval is sent.
        delay_s = window_s * rng.uniform(-0.15, 1) ** 3
        try:
            outcomes[fault, *_one_round(stack, admin, fault, delay_s, copies=rng.randint(1, 3))] += 1
        except AssertionError as error:
            raise AssertionError(
                f"Round {number} of seed {seed}, {fault} at {delay_s:.4f} s: {error}"
            ) from error
    return outcomes


def _time_an_approval(admin):
    task = admin.send(RESTART)
    started = time.perf_counter()
    admin.decide(task)
    return time.perf_counter() - started


def _one_round(stack, admin, fault, delay_s, copies):
    before = restarts(stack)
    task = admin.send(RESTART)
    assert state(task) == "INPUT_REQUIRED"
    approval = caller.message(caller.reply_to(task), taskId=task["id"])

    def inject_fault():
        if fault == "kill":
            stack.kill("agent")
            return
        with suppress(RpcError):  # The task may have completed.
            admin.cancel(task)

    if delay_s < 0:
        inject_fault()
    connections = [_send_without_waiting(admin, approval) for _ in range(copies)]
    if delay_s >= 0:
        time.sleep(delay_s)
        inject_fault()
    for connection in connections:
        with closing(connection), suppress(OSError, http.client.HTTPException):
            if connection.sock:  # A dead agent refuses the connection.
                connection.getresponse().read()
    if fault == "kill":
        stack.start("agent")

    stored = caller.rows(stack, "SELECT state FROM tasks WHERE id = ?", task["id"])[0]["state"]
    assert stored not in ("TASK_STATE_SUBMITTED", "TASK_STATE_WORKING"), "the stored task is stuck"
    after_fault = admin.get(task)
    written = _check(stack, after_fault, before)
    with suppress(RpcError):  # As a client that never saw the reply would, approve again.
        admin.decide(task)
    replayed = admin.get(task)
    still_paused = state(after_fault) == "INPUT_REQUIRED"
    assert _check(stack, replayed, before) == (1 if still_paused else written), "a replay changed the outcome"
    return state(after_fault), written


def _send_without_waiting(admin, message):
    url = admin.http.base_url
    connection = http.client.HTTPConnection(url.host, url.port, caller.TIMEOUT_S)
    headers = {"Content-Type": "application/json", "A2A-Version": "1.0", caller.IDENTITY: "ops-admin"}
    with suppress(ConnectionError):
        body = json.dumps(caller.envelope("SendMessage", message=message)).encode()
        connection.request("POST", "/a2a/v1/invoke", body, headers)
    return connection


def _check(stack, task, restarts_before):
    writes = restarts(stack) - restarts_before
    audited = len(audit_rows(stack, task))
    shown = sum("audit_id" in result for result in tool_results(task))
    assert writes == audited == shown <= 1, f"{writes} writes, {audited} audit rows, {shown} in the task"
    assert state(task) not in ("SUBMITTED", "WORKING"), "the task is stuck"
    assert state(task) != "COMPLETED" or writes == 1, "the task completed without its write"
    assert state(task) != "INPUT_REQUIRED" or writes == 0, "the task still asks about a write that happened"
    return writes
