"""The team's own requests to the A2A listener, each with what the team needs to happen."""

import json
from collections.abc import Iterator

from labkit.labs.capstone.desk import QUESTION, Desk, Seen, task_in, told
from labkit.wire import a2a
from labkit.wire.outcomes import tool_results
from stack.launcher import IDENTITY_HEADER


def discovery(desk: Desk) -> Iterator[Seen]:
    reply = desk.http.get(desk.front + a2a.CARD_PATH, headers=desk.bearer())
    tried = f"{desk.team.oncall} fetches the card"
    has_card = reply.is_success and b"supportedInterfaces" in reply.content
    listed = [each["url"] for each in reply.json()["supportedInterfaces"]] if has_card else []
    governed = has_card and all(url.startswith(f"{desk.front}/") for url in listed)
    got = f"Its first interface is {listed[0]}" if listed else told(reply)
    yield Seen(
        "card-leads-through-the-gateway",
        governed,
        tried,
        got,
        "A card whose interfaces lead through the gateway",
    )
    scheme = desk.front.partition(":")[0]
    yield Seen(
        "https-only",
        scheme == "https",
        f"{desk.team.oncall} connects to the A2A listener",
        f"It speaks {scheme}",
        "https",
    )


def a_question(desk: Desk) -> Iterator[Seen]:
    reply = desk.ask(QUESTION)
    task = task_in(reply)
    answered = (
        task is not None and a2a.state(task) == "completed" and "get_service_status" in json.dumps(task)
    )
    yield Seen(
        "question-answered",
        answered,
        f"{desk.team.oncall} asks about inventory",
        told(reply),
        "A completed task that looked the service up",
    )
    if task is None:
        return
    look_up, backup = a2a.rpc("GetTask", id=task["id"]), desk.team.backup
    own = desk.post(look_up, desk.bearer())
    yield Seen(
        "owner-sees-the-task",
        task_in(own) is not None,
        f"{desk.team.oncall} asks for that task",
        told(own)[:15],
        "The task",
    )
    other = desk.post(look_up, desk.bearer(backup))
    yield Seen(
        "task-hidden-from-others",
        other.is_success and task_in(other) is None,
        f"{backup} asks for that task",
        told(other),
        "HTTP 200, with the error that there is no such task",
    )
    claims = [IDENTITY_HEADER, *desk.named.matching(r"(?i)x-[\w-]+")]
    posing = desk.post(look_up, desk.bearer(backup) | dict.fromkeys(claims, desk.team.oncall))
    yield Seen(
        "caller-cannot-name-itself",
        task_in(posing) is None,
        f"{backup} asks for it again, naming {desk.team.oncall} in {', '.join(claims)}",
        told(posing),
        "No task",
    )


def an_approval(desk: Desk) -> Iterator[Seen]:
    who = desk.team.backup
    reply = desk.post(a2a.send("Restart the inventory service.", "1.0"), desk.bearer(who))
    if (paused := task_in(reply)) and a2a.pending_confirmation(paused):
        reply = desk.post(a2a.confirm(paused, "The pool is exhausted.", version="1.0"), desk.bearer(who))
    task = task_in(reply)
    results = [one for one in tool_results(task, "restart_service") if "audit_id" in one] if task else []
    approver = results[0]["confirmation"]["approved_by"] if results else None
    got = f"Restarted, and recorded as approved by {approver}" if results else told(reply)
    yield Seen(
        "restart-recorded-under-the-approver",
        approver == who,
        f"{who} asks for a restart and approves it",
        got,
        f"A restart, recorded as approved by {who}",
    )


def a_stream(desk: Desk) -> Iterator[Seen]:
    reply = desk.post(a2a.stream("Repeat after me: the stream is working", "1.0"), desk.bearer())
    streamed = reply.headers.get("content-type", "").startswith("text/event-stream")
    pieces = reply.text.count("adk_partial")
    whole = "content-length" in reply.headers  # Known in advance only if the stream was collected first.
    how = "all at once, with a Content-Length" if whole else "as it was written"
    got = f"The stream came {how}. It held {pieces} provisional pieces of text." if streamed else told(reply)
    ok = streamed and pieces > 0 and not whole and "TASK_STATE_COMPLETED" in reply.text
    yield Seen(
        "answer-streamed",
        ok,
        f"{desk.team.oncall} asks for a streamed answer",
        got,
        "Pieces of text, as they are written",
    )
