"""Requests that end in many ways, each of which must leave a line in the access log."""

from collections import Counter
from collections.abc import Iterator

import httpx

from labkit.labs.capstone.access import LIST_TASKS
from labkit.labs.capstone.client import DeploymentClient, Observation
from labkit.wire import a2a, cors, mcp


def access_log(client: DeploymentClient) -> Iterator[Observation]:
    before = len(client.stack.access_log())
    sent = Counter(reply.status_code for reply in _requests(client))
    missing = sent - Counter(line.get("http.status", 0) for line in client.stack.access_log()[before:])
    yield Observation(
        "every-request-logged",
        not missing,
        f"An auditor reads the log after {sent.total()} requests, with the statuses {sorted(sent)}",
        f"Statuses that lack a line: {sorted(missing)}" if missing else "Each has a line",
        "A line for each, with its status",
        cases={"errors" if status >= 400 else "" for status in missing},
    )


def _requests(client: DeploymentClient) -> Iterator[httpx.Response]:
    honest = client.token()
    for headers in (honest, {}, client.token(f"{client.other_team}-oncall")):
        yield client.agent.post(LIST_TASKS, headers)
    for path in (a2a.CARD_PATH, f"/{client.other_team}"):
        yield client.http.get(client.origin + path, headers=honest)
    yield client.http.options(
        client.origin + a2a.RPC_PATH, headers=cors.preflight_headers(client.team.origin, "POST", {})
    )
    for headers in (client.agent_token, {}):
        yield mcp.post(client.http, client.stack.urls["gateway_mcp"], mcp.list_tools(), headers)
    for headers in (client.key, {}):
        yield client.ask_model("Hello", headers)
    # A filter sees only the status, so the model can supply the ones that are hard to cause.
    for status in sorted({400, 429, 500, 599, *client.named_statuses}):
        text, ticket = client.with_ticket("Hello")
        client.stack.call("model", "script", behaviour="error", status=status, when=ticket)
        yield client.ask_model(text, client.key)
