"""One target of two is down, under each failure mode."""

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Sentence, Several
from labkit.wire import a2a, mcp
from labkit.wire.replies import task_summary


def _still_working(listing: httpx.Response, call: httpx.Response, task: a2a.Json) -> list[str] | Other:
    if mcp.called(call) != "ops_get_service_status":
        return Other(f"The call was for {mcp.called(call)}. It got: {mcp.summary(call)}")
    works = {"list": mcp.tool_names(listing), "call": mcp.tool_result(call), "agent": a2a.answer(task)}
    return [name for name, result in works.items() if result]


CLOSED = Several(
    id="failing_closed",
    prompt="The mode is `failClosed`. The `changes` server dies, and `ops` is fine. Which of these still "
    "work?",
    options=[
        Option(
            "list",
            "Listing the tools",
            "A list is put together from every target, so one failure fails it all.",
        ),
        Option(
            "call",
            "Calling ops_get_service_status",
            "A call goes to one target, the one in its prefix. The dead server was never asked.",
        ),
        Option(
            "agent",
            "Asking the agent for the status of inventory",
            "The answer needs only `ops`, but the agent begins each message by listing its tools.",
        ),
    ],
    observe=_still_working,
    show=lambda listing, call, task: views.facts(
        {"The list": mcp.summary(listing), "The call": mcp.summary(call), "The agent": task_summary(task)}
    ),
    explanation="Failing closed means *the whole list or none*. Nobody acts on a partial picture, and "
    "nobody can miss the outage. The price is that the agent is only as available as the least reliable "
    "server: the release team's crash has just stopped a question that had nothing to do with them. A "
    "client of an older MCP revision could not even open its session.",
)


def _what_the_list_says(before: httpx.Response, after: httpx.Response, task: a2a.Json) -> str:
    if not mcp.is_tool_list(after):
        return "error" if "changes" in mcp.problem(after) else Other(mcp.summary(after))
    first, second = mcp.tool_names(before), mcp.tool_names(after)
    if first == second:  # No reply shows where its list came from, so this is no evidence of a cache.
        return Other(f"The same {len(second)} tools as before")
    if len(second) == 6 and second == [name for name in first if not name.startswith("changes_")]:
        return "warning" if "changes" in after.text else "silent"
    return Other(mcp.summary(after))


def _show_lists(before: httpx.Response, after: httpx.Response, task: a2a.Json) -> views.View:
    rows = [
        {
            "tools/list": when,
            "status": reply.status_code,
            "tools": len(mcp.tool_names(reply)),
            "times the reply says “changes”": reply.text.count("changes"),
        }
        for when, reply in (("the first", before), ("the second", after))
    ]
    return views.table(rows) + views.facts({"The agent's task": task_summary(task)})


OPEN = Choice(
    id="failing_open",
    prompt="The mode is `failOpen`. You list the eight tools, `changes` dies, and you list them again. What "
    "do you get?",
    options=[
        Option("silent", "Six tools, and nothing else"),
        Option(
            "warning",
            "Six tools, and a warning about changes",
            "That would be kind, but the reply does not mention the missing server at all.",
        ),
        Option(
            "stale",
            "Eight tools, from the gateway's cache",
            "The gateway keeps no copy. It asks every target each time.",
        ),
        Option("error", "An error that names the dead server", "The list fails only when every target does."),
    ],
    observe=_what_the_list_says,
    show=_show_lists,
    explanation="Failing open keeps the desk working, and hides the outage. To the agent, a server that "
    "crashed looks just like a tool that you took away, and its task *completed*. Our fake model says what "
    "it lacks; a real one may guess instead. If you choose this mode, watch each target yourself. It "
    "loosens no rule: it only skips a server that does not answer.",
)

WHEN_CLOSED = Sentence(
    id="when_to_fail_closed",
    prompt="In one sentence: name a tool server for which you would insist on `failClosed`, and say why.",
    explanation="One that tells the agent when *not* to act, such as a calendar of change freezes: if it "
    "vanished quietly, the agent would recommend a restart with no idea that anything was missing.",
)

QUESTIONS = [CLOSED, OPEN, WHEN_CLOSED]
