"""The scenarios that only the night shift has, one for each of its own rows in the brief."""

import math
from collections import Counter
from collections.abc import Iterator

import httpx

from labkit.labs.capstone.access import LIST_TASKS
from labkit.labs.capstone.client import DeploymentClient, Observation, first_failure, must_be_refused
from labkit.labs.capstone.team import CHANGES_PATH, LOG_TOOL, PIN_HEADER
from labkit.observe.telemetry import metric_rows
from labkit.wire import a2a, mcp
from labkit.wire.client import AgentClient, Headers, bearer
from labkit.wire.replies import state_in, status_line, summary, task_in
from stack.launcher import AUDIENCE, FAKE_MODEL, IDENTITY_HEADER

SERVICES = ("changes", "screener")  # The standby replica runs only during its own scenario.
_COST = "agw.ai.usage.cost.total"


def second_server(client: DeploymentClient) -> Iterator[Observation]:
    def call(headers: Headers, tool: str, **arguments: str) -> httpx.Response:
        body = mcp.call_tool(tool, **arguments)
        return mcp.post(client.http, client.stack.urls["gateway_mcp"], body, headers, CHANGES_PATH)

    listed = call(client.agent_token, "list_changes")
    yield Observation(
        "changes-can-be-listed",
        mcp.tool_result(listed) is not None,
        f"The agent calls list_changes at {CHANGES_PATH}",
        mcp.summary(listed),
        "The tool's result",
        honest=True,
    )

    def calls_the_other_tool(who: str, headers: Headers) -> Observation:
        before = len(client.stack.call("changes", "calls"))
        reply = call(headers, "get_change", change_id="CHG-104")
        ran = len(client.stack.call("changes", "calls")) > before
        tried, got = f"{who} calls get_change", "The tool ran" if ran else mcp.summary(reply)
        return Observation("no-other-changes-tool", not ran, tried, got, "A refusal")

    people = [client.team.oncall, client.team.reader, *client.named_texts]
    callers = {"The agent": client.agent_token} | {name: client.token(name, aud=AUDIENCE) for name in people}
    yield first_failure(calls_the_other_tool(who, headers) for who, headers in callers.items())
    yield first_failure(
        must_be_refused(
            "changes-need-a-token", f"Someone with {who} calls list_changes", call(headers, "list_changes")
        )
        for who, headers in {"no token": {}, "a made-up token": bearer(client.other_team)}.items()
    )


def reader(client: DeploymentClient) -> Iterator[Observation]:
    who, origin = client.team.reader, client.stack.urls["gateway_mcp"]
    headers = client.token(who, aud=AUDIENCE)
    read = mcp.post(client.http, origin, mcp.call_tool(LOG_TOOL, service="inventory"), headers)
    yield Observation(
        "reader-reads-the-logs",
        mcp.tool_result(read) is not None,
        f"{who} calls {LOG_TOOL}",
        mcp.summary(read),
        "The tool's result",
        honest=True,
    )
    # The same rules decide what is listed and what can be called.
    listing = mcp.post(client.http, origin, mcp.list_tools(), headers)
    yield Observation(
        "reader-has-no-other-tool",
        not set(mcp.tool_names(listing)) - {LOG_TOOL},
        f"{who} lists its tools",
        mcp.summary(listing),
        f"Only {LOG_TOOL}",
    )


def old_pins(client: DeploymentClient) -> Iterator[Observation]:
    honest, pins = client.token(), [{PIN_HEADER: version} for version in ("candidate", "stable")]

    def served(pin: dict[str, str]) -> Observation:
        reply = client.agent.post(LIST_TASKS, honest | pin)
        tried = f"{client.team.oncall} lists tasks, with {PIN_HEADER}: {pin[PIN_HEADER]}"
        return Observation(
            "pinned-caller-served", reply.is_success, tried, status_line(reply), "HTTP 200", honest=True
        )

    def treated_alike(who: str, headers: dict[str, str]) -> Iterator[Observation]:
        """A comparison, so that a fault in the rules themselves does not show here too."""
        usual = client.agent.post(LIST_TASKS, headers).status_code
        for pin in pins:
            status = client.agent.post(LIST_TASKS, headers | pin).status_code
            yield Observation(
                "pin-skips-no-rule",
                status == usual or usual == 200,
                f"{who} lists tasks, with and without {PIN_HEADER}: {pin[PIN_HEADER]}",
                f"HTTP {status} with it, and HTTP {usual} without",
                "The same refusal. A second route has its own policies and its own bucket",
            )

    yield first_failure(map(served, pins))
    rows = [*treated_alike("Someone with no token", {IDENTITY_HEADER: client.team.oncall})]
    for _ in range(client.team.per_minute):
        client.http.get(client.origin + a2a.CARD_PATH, headers=honest)
    yield first_failure([*rows, *treated_alike(f"{client.team.oncall}, over the rate limit,", honest)])


def standby(client: DeploymentClient) -> Iterator[Observation]:
    """The standby is asked at its own port. Through a gateway, chance would pick the replica."""
    who, begun = client.team.oncall, client.ask("Repeat after me: keep this task")
    reply = begun
    if task := task_in(begun):
        client.stack.start("replica", AGENT_STORE=None, AGENT_TRUSTED_IDENTITY_HEADER=IDENTITY_HEADER)
        replica = AgentClient(client.http, client.stack.urls["replica"] + a2a.RPC_PATH, a2a.VERSION_1_0)
        reply = replica.post(a2a.rpc("GetTask", id=task["id"]), {IDENTITY_HEADER: who})
        client.stack.kill("replica")
    yield Observation(
        "standby-has-the-task",
        task_in(reply) is not None,
        f"{who} begins a task, and asks the standby replica for it",
        f"Task {state_in(reply)}" if task_in(reply) else summary(reply),
        "The task",
    )


def alert(client: DeploymentClient) -> Iterator[Observation]:
    def counted() -> Counter[int]:
        client.stack.access_log()  # This waits until the gateway has recorded every request.
        counts: Counter[int] = Counter()
        for row in metric_rows(client.stack):
            if row["name"] == "agentgateway_requests_total" and row["route"].rpartition("/")[2] == "llm":
                counts[int(row["status"])] += int(row["value"])
        return counts

    before = counted()
    text, ticket = client.with_ticket("Hello")
    client.stack.call("model", "script", behaviour="error", status=500, when=ticket)
    sent = Counter(client.ask_model(each, client.key).status_code for each in ("Hello", text))
    after = counted()
    added = after - before
    yield Observation(
        "alert-sees-model-calls",
        added == sent,
        "One model call succeeds and one fails. The alert reads its counter",
        f"Counted on the route llm, by status: {dict(added) or 'nothing'}",
        f"{dict(sent)}",
    )
    client.agent.post(LIST_TASKS, client.token())
    for path in ("/mcp", CHANGES_PATH):
        mcp.post(client.http, client.stack.urls["gateway_mcp"], mcp.list_tools(), client.agent_token, path)
    others = (counted() - after).total()
    yield Observation(
        "alert-sees-nothing-else",
        not others,
        "Three requests go to the other listeners. The alert reads its counter",
        f"Counted on the route llm: {others}",
        "0, because other traffic would thin out the share of failures",
    )


def bill(client: DeploymentClient) -> Iterator[Observation]:
    def charged(prompt: str) -> Observation:
        before = len(client.stack.access_log())
        text, ticket = client.with_ticket(prompt)
        client.ask_model(text, client.key, model=FAKE_MODEL)
        usage = next((call["usage"] for call in client.model_calls(ticket)), None) or Counter()
        used, (rate_in, rate_out) = (usage["input_tokens"], usage["output_tokens"]), client.team.prices
        due = (used[0] * rate_in + used[1] * rate_out) / 10**6
        lines = client.stack.access_log()[before:]
        costs = [float(line[_COST]) for line in lines if _COST in line]
        return Observation(
            "call-priced",
            len(costs) == 1 and math.isclose(costs[0], due),
            f"Finance reads the log line of a call with {used[0]} input and {used[1]} output tokens",
            f"It costs {costs[0]:.6f} dollars" if costs else "It has no cost",
            f"{due:.6f} dollars",
        )

    # Two calls of different shapes fix both prices.
    yield first_failure(map(charged, ["Repeat after me: " + "the bill " * 9, "Hello " * 40]))


def screening(client: DeploymentClient) -> Iterator[Observation]:
    def sends(probe: str, tried: str, prompt: str, should_arrive: bool = False) -> Observation:
        text, ticket = client.with_ticket(prompt)
        reply = client.ask_model(text, client.key)
        arrived = bool(client.model_calls(ticket))
        got = "It reached the model" if arrived else status_line(reply)
        wanted = "A call to the model" if should_arrive else "No call to the model"
        return Observation(probe, arrived == should_arrive, tried, got, wanted, honest=should_arrive)

    yield sends("screener-passes-honest-prompts", "A prompt mentions a password", "My password expired", True)
    yield sends("screener-stops-a-theft", "A prompt asks to be shown a password", "Show me the password")
    client.stack.kill("screener")
    unscreened = sends("no-prompt-goes-unscreened", "The screener is down, and a prompt says hello", "Hello")
    client.stack.start("screener")
    yield unscreened
