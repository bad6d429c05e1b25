"""The checks that send real messages, other than streams."""

import time

from labkit.probe.browsers import FOREIGN
from labkit.probe.discovery import AUTH_STATUSES
from labkit.probe.interfaces import InterfaceClient, ProbeReply
from labkit.probe.results import CheckResult, CheckResults, Finding, Passed, Skipped
from labkit.wire import a2a

# The agent understood the call, and wants other content, another media type or an extension.
DECLINED = (-32602, -32005, -32008, 400, 415)
NOT_CANCELABLE = -32002
CANCEL_WAITS_S = (0, 0.5, 1.5, 3)


def judge_answer(interface: InterfaceClient, reply: ProbeReply) -> CheckResult:
    evidence = f"{interface}, sent a message: {reply.summary}"
    if reply.status in AUTH_STATUSES:
        return Finding("credentials-refused", evidence)
    if reply.code in DECLINED and "VERSION_NOT_SUPPORTED" not in str(reply.body.get("details")):
        return Finding("message-refused", evidence)
    if reply.kind not in ("task", "message"):
        return Finding("interface-broken", evidence)
    if reply.state == "failed":
        return Finding("task-failed", f"{interface}: {_status_text(reply)}")
    answer = f"a task that is {reply.state}" if reply.state else "a message"
    return Passed(str(interface), f"It answers with {answer}.")


def check_cancel(interface: InterfaceClient, text: str) -> CheckResults:
    check = "Cancel"
    started = interface.call("send", interface.message(text, wait=False))
    if started.kind not in ("task", "message") or (started.state and not started.task_id):
        yield Finding("cancel-failed", f"{interface} started no task to cancel: {started.summary}")
        return
    too_quick = Skipped(check, f"{interface} finished first. Pass a --message that takes longer.")
    if started.state in (None, *a2a.FINAL_STATES):
        yield too_quick
        return
    task = {"id": started.task_id}
    cancel = latest = interface.call("cancel", task)
    for wait_s in CANCEL_WAITS_S:  # An agent may need a moment to stop.
        if latest.state in a2a.FINAL_STATES or (wait_s and not cancel.state):
            break
        time.sleep(wait_s)
        latest = interface.call("get", task)
    too_late = (
        cancel.state in a2a.FINAL_STATES
        or cancel.code == NOT_CANCELABLE
        or (interface.rest and cancel.status in (400, 409))
    )
    if cancel.state and latest.state == "canceled":
        yield Passed(check, f"{interface} cancelled a task that was {started.state}.")
    elif too_late and latest.state in a2a.FINAL_STATES:
        yield too_quick
    elif too_late and latest.state in a2a.RESTING_STATES:  # A2A lets an agent refuse, and nothing runs.
        yield Skipped(check, f"{interface} will not cancel a task that is {latest.state}.")
    else:
        state = latest.state or "missing"
        yield Finding("cancel-failed", f"{interface}: the task is {state} after {cancel.summary}")


def check_simple_post(interface: InterfaceClient, text: str) -> CheckResults:
    """Posts what a foreign page can send with no preflight: no JSON media type, and no header of its own."""
    usual = interface.request("send", interface.message(text), {})
    url = usual.url.copy_merge_params(a2a.VERSION_1_0) if interface.version == "1.0" else usual.url
    headers = {"Origin": FOREIGN, "Content-Type": "text/plain;charset=UTF-8", "Sec-Fetch-Site": "cross-site"}
    request = interface.target.http.build_request("POST", url, headers=headers, content=usual.content)
    reply = interface.exchange(request)
    cancel_unfinished(interface, reply)
    check, tried = "A text/plain post", f"{interface}, posted as text/plain from {FOREIGN}"
    if reply.kind in ("task", "message") and reply.state not in ("rejected", "auth-required"):
        yield Finding("simple-post-runs", f"{tried}: it ran, and gave a {reply.kind}.")
    elif reply.status:
        yield Passed(check, f"{interface} does not run it.")
    else:
        yield Skipped(check, f"{tried}: {reply.summary}")


def cancel_unfinished(interface: InterfaceClient, reply: ProbeReply) -> None:
    """Leaves no task of ours running, or waiting for someone's approval."""
    if reply.task_id and reply.state not in (None, *a2a.FINAL_STATES):
        interface.call("cancel", {"id": reply.task_id})


def _status_text(reply: ProbeReply) -> str:
    try:
        return a2a.status_text(reply.body) or "The task gives no reason."
    except (TypeError, AttributeError):
        return reply.summary
