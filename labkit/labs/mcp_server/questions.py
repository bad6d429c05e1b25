"""What the SDK, the gateway and the agent do with the notebook's own small servers."""

import json

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Sentence, Several
from labkit.wire import a2a, mcp
from labkit.wire.replies import Replies, request_body, task_summary, tool_results

ADVICE = "Try checkout"
_CALLS = {
    "docstring": Option(
        "docstring",
        "limit=500, where the docstring says at most 5",
        "A docstring is text for the model. No code reads it.",
    ),
    "type": Option("type", 'limit="many"', "`int` is in the schema, and this word is no number."),
    "above": Option("above", "hours=500, where the Field has le=24", "`le=24` is in the schema."),
    "below": Option(
        "below", "hours=-5, where the Field has le=24", "`le` is only an upper bound. Nobody wrote `ge`."
    ),
    "described": Option(
        "described",
        "page=500, where the Field's description says at most 3",
        "A description is also just text, even inside a `Field`.",
    ),
}


def _arguments(reply: httpx.Response) -> a2a.Json:
    return dict(request_body(reply)["params"].get("arguments", {}))


def _calls_that_ran(replies: Replies) -> list[str] | Other:
    """An option's label begins with its call, so a changed call is not reported under the old label."""
    for name, reply in replies.items():
        sent = ", ".join(f"{key}={json.dumps(value)}" for key, value in _arguments(reply).items())
        if name not in _CALLS or _CALLS[name].label.partition(", where")[0] != sent:
            return Other(f"A call with {sent or 'no arguments'} got: {mcp.summary(reply)}")
    return [name for name, reply in replies.items() if mcp.tool_result(reply) is not None]


BOUNDS = Several(
    id="bounds_that_hold",
    prompt="A careless model calls `list_notices` five times. For which calls does the function's body run?",
    options=list(_CALLS.values()),
    observe=_calls_that_ran,
    show=lambda replies: views.table(
        {
            "sent": json.dumps(_arguments(reply)),
            "got": mcp.problem(reply) or json.dumps(mcp.tool_result(reply)),
        }
        for reply in replies.values()
    ),
    explanation="The SDK checks each call against the types before your function runs. It enforces what the "
    "types say, and nothing that the words say. Put every bound in the type, at both ends. Then the model "
    "sees it in the schema, and the server holds the model to it.",
)


def _what_arrives(replies: Replies) -> list[str] | Other:
    found = []
    for tool, reply in replies.items():
        result = mcp.reply(reply).get("result")
        if not result or "Unknown tool" in mcp.problem(reply) or "validation error" in mcp.problem(reply):
            return Other(f"{mcp.called(reply)} did not run: {mcp.summary(reply)}")
        found += [f"{tool}_marked"] if result.get("isError") else []
        found += [f"{tool}_advice"] if ADVICE in reply.text else []
    return found


ERRORS = Several(
    id="errors_that_arrive",
    prompt=f"Each tool fails with the advice “{ADVICE}”. Which of these are true of the replies?",
    options=[
        Option("crashes_marked", "crashes: isError is true", "The SDK catches any exception, and marks it."),
        Option(
            "crashes_advice",
            "crashes: the advice is in the reply",
            "An unexpected exception might hold a password or a path, so the SDK keeps its words back.",
        ),
        Option("refuses_marked", "refuses: isError is true", "A `ToolError` is how a tool says it failed."),
        Option(
            "refuses_advice",
            "refuses: the advice is in the reply",
            "The SDK takes the words of a `ToolError` as meant for the caller.",
        ),
        Option(
            "returns_marked",
            "returns: isError is true",
            "The function returned, so the SDK reports a success. A key named `error` means nothing to it.",
        ),
        Option("returns_advice", "returns: the advice is in the reply", "What a tool returns is sent on."),
    ],
    observe=_what_arrives,
    show=lambda replies: views.table(
        {
            "tool": mcp.called(reply),
            "isError": bool(mcp.problem(reply)),
            "what the caller reads": mcp.problem(reply) or json.dumps(mcp.tool_result(reply)),
        }
        for reply in replies.values()
    ),
    explanation="Only `ToolError` gives both: a mark that a program can test, and words that a model can act "
    "on. After a crash, the model learns only that something failed. A returned error looks like a success "
    "to any client that goes by `isError`. So raise `ToolError` for each failure that you expect, and say "
    "what to try next.",
)


def _who_gets_the_list(direct: httpx.Response, proxied: httpx.Response, hosts: list[str]) -> str:
    if len(hosts) < 2:
        return Other(f"Not both requests reached the server. The gateway said: {mcp.summary(proxied)}")
    outcomes = {(True, True): "both", (True, False): "direct", (False, True): "gateway"}
    return outcomes.get((mcp.is_tool_list(direct), mcp.is_tool_list(proxied)), "neither")


HOST = Choice(
    id="default_hosts",
    prompt="The server has the SDK's default list of hosts. You ask for its tools directly, and then through "
    "the gateway. Which requests get the list?",
    options=[
        Option(
            "both",
            "Both",
            "The config names a port, but the gateway leaves it out of `Host`. `localhost:*` needs one.",
        ),
        Option("direct", "Only the direct one"),
        Option(
            "gateway",
            "Only the one through the gateway",
            "Your own request names `127.0.0.1` and a port, which is on the list.",
        ),
        Option("neither", "Neither", "The default list is made for direct callers on this machine."),
    ],
    observe=_who_gets_the_list,
    show=lambda direct, proxied, hosts: views.facts(
        {
            "Directly": mcp.summary(direct),
            "Through the gateway": mcp.summary(proxied),
            "The Host headers that the server saw": ", then ".join(hosts),
        }
    ),
    explanation="The gateway sends `Host: localhost`, with no port, and `localhost:*` matches only a name "
    "with a port. So the server answers 421, and a server that passed all your direct tests fails behind "
    "the gateway. Do not turn the check off. Add the one name that the gateway sends.",
)


def _what_became_of_it(task: a2a.Json, banners: dict[str, str]) -> str:
    results = tool_results(task, "clear_banner")
    if results and "error" not in results[0] and "checkout" not in banners:
        return "cleared"
    if a2a.state(task) == "input-required" and "clear_banner" in json.dumps(task):
        return "pauses"
    if results and "was refused" in results[0].get("error", ""):
        return "refused"
    return Other(f"The banner of checkout was not cleared. The task is {task_summary(task)}")


HINTS = Choice(
    id="a_destructive_hint",
    prompt="`clear_banner` says honestly that it is a destructive write. You ask the agent to clear the "
    "banner. What happens?",
    options=[
        Option(
            "refused",
            "The gateway refuses the call",
            "The gateway goes by its rules, and this config has none. It does not act on annotations.",
        ),
        Option(
            "pauses",
            "The agent pauses for your approval",
            "It pauses only for the two writes in its own code. It treats every MCP tool as a read.",
        ),
        Option(
            "server",
            "The SDK refuses the call until you confirm it",
            "The SDK copies annotations into the list of tools, and does nothing else with them.",
        ),
        Option("cleared", "The banner is cleared, and nobody is asked"),
    ],
    observe=_what_became_of_it,
    show=lambda task, banners: views.history(task) + views.facts({"Banners left": json.dumps(banners)}),
    explanation="Annotations are only hints. A client may use them, for example to ask before a write. But "
    "a server can claim anything, so no guard should rest on them, and nothing here reads them. This write "
    "got no approval and left no row in the audit log. Write honest hints, and enforce the rule somewhere "
    "else.",
)

STILL_OPEN = Sentence(
    id="who_can_still_write",
    prompt="In one sentence: who can still call `hand_over`, and what would you do about it in production?",
    explanation="Anyone who can reach the server's own port, because the rule lives in the gateway. Let only "
    "the gateway reach that port, or make the server ask for a credential. Safer still, serve the write "
    "from another server that is no target of the agent's gateway.",
)

QUESTIONS = [BOUNDS, ERRORS, HOST, HINTS, STILL_OPEN]
