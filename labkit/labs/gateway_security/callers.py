"""Who gets in, and which tools they get."""

import httpx

from labkit import views
from labkit.course import Choice, Option, Several
from labkit.views.base import shorten
from labkit.wire import a2a, mcp
from labkit.wire.traffic import Traffic

Replies = dict[str, httpx.Response]

_CALLERS = [
    Option("nobody", "No token", "Under `mode: strict`, a missing token is refused just as a bad one is."),
    Option(
        "expired",
        "A token that expired an hour ago",
        "An hour is well past `exp`. Expiry is what limits the harm that a stolen token can do.",
    ),
    Option(
        "just_expired",
        "A token that expired five seconds ago",
        "Clocks differ between machines, so this gateway allows 60 seconds past `exp`.",
    ),
    Option(
        "other_audience",
        "A token that the same issuer made for payroll",
        "The payroll token's signature is good, but `aud` names another service. Without this check, "
        "payroll could use its callers' tokens here.",
    ),
    Option(
        "edited",
        "ops-viewer's token, edited to say ops-admin",
        "Anyone can edit the claims, but then the signature no longer fits them.",
    ),
    Option(
        "stranger",
        "A good token for student-1",
        "The gateway knows very well who `student-1` is. It is `authorization` that says no, and that is a "
        "403.",
    ),
    Option(
        "model_listener",
        "ops-admin's good token, sent to the model listener",
        "Each route has its own policies. The model's takes an API key, and a token is not on its list.",
    ),
]


def _show_knocks(replies: Replies) -> views.View:
    labels = {"admin": "A good token for ops-admin"} | {option.key: option.label for option in _CALLERS}
    rows = [
        {
            "sent": labels.get(name, name),
            "status": reply.status_code,
            "body": "(the agent's card)" if reply.is_success else reply.text,
        }
        for name, reply in replies.items()
    ]
    return views.table(rows, mark=lambda row: row["status"] != 401)


WHICH_401 = Several(
    id="which_get_401",
    prompt="`ops-admin` can fetch the agent's card with a good token. Which of these requests get the "
    "status **401**?",
    options=_CALLERS,
    observe=lambda replies: [name for name, reply in replies.items() if reply.status_code == 401],
    show=_show_knocks,
    explanation='**401 means "I do not know who you are", and 403 means "I do, and you may not".** A fresh '
    "token can cure the first, but the second needs a change of policy. Each 401's body names the check "
    "that failed. Notice the token that had just expired: its real lifetime is a minute longer than it says.",
)


def _viewer_sees(lists: Replies, _: Replies) -> str:
    if not lists["ops-viewer"].is_success:
        return "refused"
    seen = len(mcp.tool_names(lists["ops-viewer"]))
    return {2: "two", 6: "six"}.get(seen, f"{seen} tools")


def _show_tools(lists: Replies, calls: Replies) -> views.View:
    listed = {subject: mcp.tool_names(reply) for subject, reply in lists.items()}
    tools = dict.fromkeys(tool for names in listed.values() for tool in names)
    rows = [
        {"tool": tool} | {subject: "listed" if tool in names else "no" for subject, names in listed.items()}
        for tool in tools
    ]
    outcomes = {
        subject: f"{reply.status_code} {mcp.problem(reply) or 'with the log lines'}"
        for subject, reply in calls.items()
    }
    return views.table(rows) + views.heading("Calling search_service_logs") + views.facts(outcomes)


VIEWER_LIST = Choice(
    id="what_a_viewer_is_shown",
    prompt="`ops-admin` and `ops-viewer` each send `tools/list` to the same address. What does `ops-viewer` "
    "get?",
    options=[
        Option("two", "Two tools, and no sign that there are others"),
        Option(
            "six",
            "All six tools, though four would refuse a call",
            "That is the list that the tool server sends. The gateway takes the forbidden tools out on the "
            "way back.",
        ),
        Option(
            "refused",
            "A 403, because no rule allows `tools/list`",
            "The rules are about tools, not methods. They are tried on each tool in the list.",
        ),
    ],
    observe=_viewer_sees,
    show=_show_tools,
    explanation="One address gives **each caller their own list**. Hiding a tool would not be enough, since "
    "a caller can guess its name, so the gateway checks each call as well. It answers `Unknown tool`, which "
    "does not even admit that the tool exists.",
)


def _errand(reply: httpx.Response, traffic: Traffic) -> str:
    if not reply.is_success:
        return "forbidden"
    calls = [line for line in traffic.log if line.get("gen_ai.tool.name") == "search_service_logs"]
    if not calls:
        return "no_tool"
    return "logs" if calls[0]["http.status"] == 200 else "call_refused"


def _show_errand(reply: httpx.Response, traffic: Traffic) -> views.View:
    rows = [
        {
            "listener": line["listener"],
            "request": line.get("a2a.method") or line.get("mcp.method.name"),
            "tool": line.get("gen_ai.tool.name"),
            "the token's subject": line.get("jwt.sub"),
            "status": line["http.status"],
        }
        for line in sorted(traffic.log, key=lambda line: line["listener"])
        if line["listener"] != "llm"
    ]
    answer = a2a.answer(a2a.task(reply)) if reply.is_success else reply.text
    return (
        views.facts({"The answer": shorten(answer, 240)})
        + views.heading("In the gateway's log")
        + views.table(rows)
    )


VIEWER_ERRAND = Choice(
    id="viewer_asks_the_agent",
    prompt="No rule lets `ops-viewer` use `search_service_logs`. They ask the agent to show the logs for "
    "inventory. What happens?",
    options=[
        Option(
            "forbidden",
            "The gateway refuses the message with a 403",
            "The A2A route's rule admits `ops-viewer`, and it does not read what the message asks for.",
        ),
        Option(
            "no_tool",
            "The agent is not offered that tool, so it cannot look",
            "The agent asks for the list under its own name, and that name is allowed all six tools.",
        ),
        Option("logs", "The agent calls that tool, and shows them the logs"),
        Option(
            "call_refused",
            "The agent calls that tool, and the gateway refuses",
            "It would, if the call carried the viewer's token. But that token went no further than the A2A "
            "listener.",
        ),
    ],
    observe=_errand,
    show=_show_errand,
    explanation="The agent calls tools with **its own token**, so the rules saw `agentops-agent`. A program "
    "that lends its rights to a caller who lacks them is called a **confused deputy**. Here, whoever may "
    "talk to the agent may read all that the agent may. To close the gap, admit fewer callers, give the "
    "agent fewer tools, or have it call with a token made for each caller.",
)

QUESTIONS = [WHICH_401, VIEWER_LIST, VIEWER_ERRAND]
