"""Requests that end in many ways, each of which must leave a line in the access log."""

from collections import Counter
from collections.abc import Iterator

import httpx

from labkit.labs.capstone.access import LIST_TASKS
from labkit.labs.capstone.desk import RPC_PATH, Desk, Seen
from labkit.wire import a2a, cors, mcp


def the_log(desk: Desk) -> Iterator[Seen]:
    before = len(desk.stack.access_log())
    sent = Counter(reply.status_code for reply in _requests(desk))
    missing = sent - Counter(line.get("http.status", 0) for line in desk.stack.access_log()[before:])
    yield Seen(
        "every-request-logged",
        not missing,
        f"An auditor reads the log after {sent.total()} requests, with the statuses {sorted(sent)}",
        f"Statuses that lack a line: {sorted(missing)}" if missing else "Each has a line",
        "A line for each, with its status",
    )


def _requests(desk: Desk) -> Iterator[httpx.Response]:
    honest = desk.bearer()
    for headers in (honest, {}, desk.bearer(f"{desk.other_team}-oncall")):
        yield desk.post(LIST_TASKS, headers)
    for path in (a2a.CARD_PATH, f"/{desk.other_team}"):
        yield desk.http.get(desk.front + path, headers=honest)
    yield desk.http.options(
        desk.front + RPC_PATH, headers=cors.preflight_headers(desk.team.origin, "POST", {})
    )
    for headers in (desk.agent_token, {}):
        yield mcp.post(desk.http, desk.stack.urls["gateway_mcp"], mcp.list_tools(), headers)
    for headers in (desk.key, {}):
        yield desk.chat("Hello", headers)
    # A filter sees only the status, so the model can supply the ones that are hard to cause.
    for status in sorted({400, 429, 500, 599, *desk.named.statuses}):
        text, ticket = desk.marked("Hello")
        desk.stack.call("model", "script", behaviour="error", status=status, when=ticket)
        yield desk.chat(text, desk.key)
