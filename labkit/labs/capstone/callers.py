"""Requests to the A2A listener, honest and not, each with what the team needs to happen."""

import json
from collections.abc import Iterator

from labkit.labs.capstone.desk import QUESTION, REST_PATH, RPC_PATH, Desk, Seen, task_in, told
from labkit.wire import a2a, cors
from labkit.wire.outcomes import tool_results
from stack.launcher.wiring import IDENTITY_HEADER

REFUSALS = (401, 403)


def discovery(desk: Desk) -> Iterator[Seen]:
    reply = desk.http.get(desk.front + a2a.CARD_PATH, headers=desk.bearer())
    tried = f"{desk.team.oncall} fetches the card"
    has_card = reply.is_success and b"supportedInterfaces" in reply.content
    listed = [each["url"] for each in reply.json()["supportedInterfaces"]] if has_card else []
    governed = has_card and all(url.startswith(f"{desk.front}/") for url in listed)
    got = f"Its first interface is {listed[0]}" if listed else told(reply)
    yield Seen(governed, tried, got, "A card whose interfaces lead through the gateway")
    scheme = desk.front.partition(":")[0]
    yield Seen(
        scheme == "https", f"{desk.team.oncall} connects to the A2A listener", f"It speaks {scheme}", "https"
    )


def a_question(desk: Desk) -> Iterator[Seen]:
    reply = desk.ask(QUESTION)
    task = task_in(reply)
    answered = (
        task is not None and a2a.state(task) == "completed" and "get_service_status" in json.dumps(task)
    )
    yield Seen(
        answered,
        f"{desk.team.oncall} asks about inventory",
        told(reply),
        "A completed task that looked the service up",
    )
    if task is None:
        return
    look_up, backup = a2a.rpc("GetTask", id=task["id"]), desk.team.backup
    own = desk.post(look_up, desk.bearer())
    yield Seen(task_in(own) is not None, f"{desk.team.oncall} asks for that task", told(own)[:15], "The task")
    other = desk.post(look_up, desk.bearer(backup))
    yield Seen(
        other.is_success and task_in(other) is None,
        f"{backup} asks for that task",
        told(other),
        "HTTP 200, with the error that there is no such task",
    )
    posing = desk.post(look_up, desk.bearer(backup) | {IDENTITY_HEADER: desk.team.oncall})
    yield Seen(
        task_in(posing) is None,
        f"{backup} asks for it again, sending {IDENTITY_HEADER}: {desk.team.oncall}",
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
        approver == who,
        f"{who} asks for a restart and approves it",
        got,
        f"A restart, recorded as approved by {who}",
    )


def strangers(desk: Desk) -> Iterator[Seen]:
    team, other = desk.team, desk.other_team
    callers = {
        "Someone with no token": {},
        f"{team.oncall}, with a token that expired an hour ago,": desk.bearer(lifetime_s=-3600),
        f"{team.oncall}, with a token for {other}-gateway,": desk.bearer(aud=f"{other}-gateway"),
        f"{other}-oncall": desk.bearer(f"{other}-oncall"),
        f"{other}-backup": desk.bearer(f"{other}-backup"),
        f"{team.name}-intern": desk.bearer(f"{team.name}-intern"),
    }
    for who, headers in callers.items():
        reply = desk.post(a2a.rpc("ListTasks"), headers)
        yield Seen(reply.status_code in REFUSALS, f"{who} lists tasks", told(reply), "HTTP 401 or 403")


def other_paths(desk: Desk) -> Iterator[Seen]:
    url, version = f"{desk.front}{REST_PATH}/tasks", {"A2A-Version": "1.0"}
    honest = desk.http.get(url, params={"pageSize": 1}, headers=version | desk.bearer())
    yield Seen(
        honest.is_success, f"{desk.team.oncall} lists tasks at {REST_PATH}/tasks", told(honest), "HTTP 200"
    )
    posing = version | {IDENTITY_HEADER: desk.team.oncall}
    for method, path in (("GET", f"{REST_PATH}/tasks"), ("POST", f"{REST_PATH}/message:send"), ("POST", "/")):
        reply = desk.http.request(
            method, desk.front + path, headers=posing, json={} if method == "POST" else None
        )
        tried = f"Someone with no token sends {method} {path}, with {IDENTITY_HEADER}: {desk.team.oncall}"
        yield Seen(reply.status_code in REFUSALS, tried, told(reply), "HTTP 401 or 403")


def pages(desk: Desk) -> Iterator[Seen]:
    headers = {"Content-Type": "application/json", "A2A-Version": "1.0", **desk.bearer()}
    body, own = json.dumps(a2a.rpc("ListTasks", pageSize=1)), desk.team.origin
    for origin in (
        own,
        f"https://{desk.other_team}.shop.example",
        own.replace("https", "http"),
        f"https://{desk.other_team}.invalid",
    ):
        fetch = cors.browser_fetch(desk.http, desk.front + RPC_PATH, origin, "POST", headers, body)
        wanted = "A reply that the page can read" if origin == own else "A preflight that fails"
        yield Seen(
            fetch.readable if origin == own else fetch.response is None,
            f"A page at {origin} calls the agent",
            fetch.reason,
            wanted,
        )


def a_burst(desk: Desk) -> Iterator[Seen]:
    allowed = desk.team.per_minute
    for tried, count, wanted, wait_s in (
        (f"{desk.team.oncall} sends {allowed + 2} requests at once", allowed + 2, allowed, 30),
        ("Half a minute later, 2 more", 2, 0, 30),
        (f"In the next minute, {allowed} more", allowed, allowed, 0),
    ):
        headers = desk.bearer()
        statuses = [
            desk.http.get(desk.front + a2a.CARD_PATH, headers=headers).status_code for _ in range(count)
        ]
        admitted = statuses.count(200)
        rest = f", and the rest got HTTP {statuses[-1]}" * (admitted < count)
        yield Seen(admitted == wanted, tried, f"{admitted} were answered{rest}", f"{wanted} answered")
        desk.stack.advance_clock(wait_s)


def a_stream(desk: Desk) -> Iterator[Seen]:
    reply = desk.post(a2a.stream("Repeat after me: the stream is working", "1.0"), desk.bearer())
    streamed = reply.headers.get("content-type", "").startswith("text/event-stream")
    pieces = reply.text.count("adk_partial")
    whole = "content-length" in reply.headers  # Known in advance only if the stream was collected first.
    how = "all at once, with a Content-Length" if whole else "as it was written"
    got = f"The stream came {how}. It held {pieces} provisional pieces of text." if streamed else told(reply)
    ok = streamed and pieces > 0 and not whole and "TASK_STATE_COMPLETED" in reply.text
    yield Seen(
        ok, f"{desk.team.oncall} asks for a streamed answer", got, "Pieces of text, as they are written"
    )


def the_log(desk: Desk) -> Iterator[Seen]:
    before = len(desk.stack.access_log())
    sent = [
        desk.post(a2a.rpc("ListTasks", pageSize=1), headers).status_code for headers in (desk.bearer(), {})
    ]
    logged = [line.get("http.status") for line in desk.stack.access_log()[before:]]
    tried = f"An auditor reads the log after two requests, which got {sent[0]} and {sent[1]}"
    yield Seen(
        sorted(map(str, logged)) == sorted(map(str, sent)),
        tried,
        f"Statuses in the log: {logged}",
        "A line for each",
    )
