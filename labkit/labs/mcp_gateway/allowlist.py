"""A tool that was never allowed, and one that is taken away."""

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Several
from labkit.observe.traffic import Traffic
from labkit.wire import a2a, mcp
from labkit.wire.replies import tool_results

LOG_SEARCH = "search_service_logs"
Asked = tuple[a2a.Json, Traffic]


def _seventh(restart: httpx.Response, made_up: httpx.Response, arrived: list[a2a.Json]) -> str:
    # A server sees a tool's name without the gateway's prefix.
    reached = any(mcp.called(restart).endswith(call["name"]) for call in arrived)
    if "Unknown tool" in mcp.problem(restart):
        return "server" if reached else "unknown"
    if restart.status_code == 403 and not reached:
        return "forbidden"
    return Other(f"{mcp.called(restart)} got: {mcp.summary(restart)}")


SEVENTH = Choice(
    id="the_seventh_tool",
    prompt="You send the gateway a `tools/call` for `restart_service`. What comes back?",
    options=[
        Option(
            "forbidden",
            "From the gateway: that tool is forbidden",
            "A 403 would admit that there is something to forbid. The gateway gives no such hint.",
        ),
        Option("unknown", "From the gateway: that tool is unknown"),
        Option(
            "server",
            "From the tool server: that tool is unknown",
            "The server would say so, but it was never asked. Its record of calls is empty.",
        ),
        Option(
            "approval",
            "From the agent: a request for approval",
            "The agent is a client of this listener, not a server behind it. Approvals happen over A2A.",
        ),
    ],
    observe=_seventh,
    show=lambda restart, made_up, arrived: (
        views.table(
            {
                "called": mcp.called(reply),
                "HTTP status": reply.status_code,
                "body": reply.text,
            }
            for reply in (restart, made_up)
        )
        + views.facts({"Calls that reached the tool server": len(arrived)})
    ),
    explanation="No rule allows that name, so the gateway answered by itself, exactly as it does for a name "
    "that you made up. A caller cannot find hidden tools by guessing. As for `restart_service`, it is on no "
    "MCP server at all: it lives inside the agent, next to the approval that it needs.",
)


def _ways_that_work(ways: dict[str, httpx.Response]) -> list[str] | Other:
    for reply in ways.values():
        if mcp.called(reply) != "tools/list" and not mcp.called(reply).endswith(LOG_SEARCH):
            return Other(
                f"The call was for {mcp.called(reply)}, not the log search. It got: {mcp.summary(reply)}"
            )
    return [
        way
        for way, reply in ways.items()
        if mcp.tool_result(reply) or any(name.endswith(LOG_SEARCH) for name in mcp.tool_names(reply))
    ]


_WAYS = [
    Option(
        "gateway_list",
        "Seeing it in the gateway's list",
        "The gateway drops from the list each tool that no rule allows.",
    ),
    Option(
        "gateway_call",
        "Calling it by name at the gateway",
        "Hiding a tool would stop nobody who knows its name, so the gateway checks each call as well.",
    ),
    Option(
        "server_list",
        "Seeing it in the list at port 8000",
        "The tool server has not changed, and knows nothing of the gateway's rules.",
    ),
    Option(
        "server_call",
        "Calling it by name at port 8000",
        "The rule lives in the gateway, and a call to port 8000 does not pass through it.",
    ),
]
_LABELS = {way.key: way.label for way in _WAYS}

WAYS = Several(
    id="ways_to_the_logs",
    prompt="You load `NO_LOGS`. For `search_service_logs`, which of these still work? Port 8000 is the tool "
    "server's own.",
    options=_WAYS,
    observe=_ways_that_work,
    show=lambda ways: views.table(
        {"tried": _LABELS.get(way, way), "at": reply.request.url, "got": mcp.summary(reply)}
        for way, reply in ways.items()
    ),
    explanation="One rule does two jobs. It **filters the list**, so that a model is not tempted, and it "
    "**blocks the call**, so that knowing the name is no use. Always test both. And the privacy team has "
    "what it asked for only once port 8000 refuses everyone but the gateway.",
)


def _second_triage(before: Asked, after: Asked) -> str:
    task, traffic = after
    if a2a.state(task) != "completed":
        if a2a.state(task) == "failed" and LOG_SEARCH in a2a.status_text(task):
            return "fails"
        return Other(f"The task is {a2a.state(task)}: {a2a.status_text(task)}")
    if not (results := tool_results(task, LOG_SEARCH)):
        return "never_tries"
    if any(line.get("gen_ai.tool.name") == LOG_SEARCH and line["http.status"] == 400 for line in traffic.log):
        return "is_refused"
    if all("error" in result for result in results):
        return Other(f"It tries the logs, and the search fails: {results[0]['error']}")
    return Other("It is still offered the log search, and reads the logs.")


def _show_triage(title: str, asked: Asked) -> views.View:
    task, traffic = asked
    requests = [
        {
            "the agent sent": line.get("gen_ai.tool.name", line.get("mcp.method.name")),
            "status": line["http.status"],
        }
        for line in traffic.log
    ]
    return (
        views.heading(f"{title}: {a2a.state(task)}")
        + views.table(requests, mark=lambda row: row["the agent sent"] == LOG_SEARCH)
        + views.text(a2a.answer(task) or a2a.status_text(task))
    )


TRIAGE = Choice(
    id="triage_without_logs",
    prompt="What does the agent do in the second triage?",
    options=[
        Option(
            "still_reads",
            "It reads the logs, as it was not restarted",
            "The gateway checks every call against the config of the moment, whatever the agent remembers.",
        ),
        Option(
            "is_refused",
            "It tries the logs, is refused, and says so",
            "An agent that kept its old list would. This one fetches the list for each message.",
        ),
        Option(
            "fails",
            "It fails the task, as a tool is missing",
            "The agent has no list of tools that it must have. It works with what it is offered.",
        ),
        Option("never_tries", "It answers without ever trying the logs"),
    ],
    observe=_second_triage,
    show=lambda before, after: views.side_by_side(
        _show_triage("Before", before), _show_triage("After", after)
    ),
    explanation="The new rule took effect at the very next message, because the model is offered only what "
    "the list holds. Now compare the two answers. The second has lost its evidence from the logs, and does "
    "not mention that. Taking a tool away raises no error anywhere, so **check the answers** afterwards, as "
    "lab 4.4 does.",
)

QUESTIONS = [SEVENTH, WAYS, TRIAGE]
