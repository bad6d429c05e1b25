"""Who gets in, and which tools they get."""

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Several
from labkit.observe.traffic import Traffic
from labkit.views.base import shorten
from labkit.wire import a2a, mcp
from labkit.wire.replies import Replies, summary, task_in, tool_results
from stack.launcher import AUDIENCE, ISSUER, TOKEN_LIFETIME_S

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


_GOOD = {"sub": "ops-admin", "iss": ISSUER, "aud": AUDIENCE, "lifetime_s": TOKEN_LIFETIME_S}
_CARD = {"path": a2a.CARD_PATH}
_AS_LABELLED = {
    "admin": _GOOD | _CARD,
    "nobody": _CARD,
    "expired": _GOOD | _CARD | {"lifetime_s": -3600},
    "just_expired": _GOOD | _CARD | {"lifetime_s": -5},
    "other_audience": _GOOD | _CARD | {"aud": "payroll"},
    "edited": _GOOD | _CARD,
    "stranger": _GOOD | _CARD | {"sub": "student-1"},
    "model_listener": _GOOD | {"path": "/v1/models"},
}


def _sent(request: httpx.Request) -> dict[str, object]:
    """What a request's token claims, and the path. The credential itself is never shown."""
    import jwt

    sent: dict[str, object] = {}
    if credential := request.headers.get("authorization"):
        try:
            claims = jwt.decode(credential.partition(" ")[2], options={"verify_signature": False})
            sent = {name: claims[name] for name in ("sub", "iss", "aud")}
            sent["lifetime_s"] = claims["exp"] - claims["iat"]
        except (jwt.PyJWTError, KeyError, TypeError):
            sent = {"credential": "not a token of the usual form"}
    return sent | {"path": request.url.path}


def _named(name: str, reply: httpx.Response) -> str:
    """The option's key while its label fits the request, and otherwise what was really sent."""
    sent = _sent(reply.request)
    # The claims cannot show an edit, but the refusal does.
    if sent == _AS_LABELLED.get(name) and (name == "edited") == ("InvalidSignature" in reply.text):
        return name
    return "A request with " + ", ".join(f"{key}: {value}" for key, value in sent.items())


def _which_got_401(replies: Replies) -> list[str]:
    return [_named(name, reply) for name, reply in replies.items() if reply.status_code == 401]


def _show_attempts(replies: Replies) -> views.View:
    labels = {"admin": "A good token for ops-admin"} | {option.key: option.label for option in _CALLERS}
    rows = []
    for name, reply in replies.items():
        named, is_card = _named(name, reply), reply.is_success and reply.url.path == a2a.CARD_PATH
        body = "(the agent's card)" if is_card else reply.text
        rows.append({"sent": labels.get(named, named), "status": reply.status_code, "body": body})
    return views.table(rows, mark=lambda row: row["status"] != 401)


WHICH_401 = Several(
    id="which_get_401",
    prompt="`ops-admin` can fetch the agent's card with a good token. Which of these requests get the "
    "status **401**?",
    options=_CALLERS,
    observe=_which_got_401,
    show=_show_attempts,
    explanation='**401 means "I do not know who you are", and 403 means "I do, and you may not".** A fresh '
    "token can cure the first, but the second needs a change of policy. Each 401's body names the check "
    "that failed. Notice the token that had just expired: its real lifetime is a minute longer than it says.",
)


def _viewer_sees(lists: Replies, calls: Replies) -> str:
    if "ops-viewer" not in lists:
        return Other("; ".join(f"{subject} got {_listing(reply)}" for subject, reply in lists.items()))
    reply = lists["ops-viewer"]
    seen = len(mcp.tool_names(reply))
    if seen == 2:
        return "two"
    if seen == 6 and "ops-viewer" in calls and mcp.problem(calls["ops-viewer"]).startswith("Unknown tool"):
        return "six"
    return Other(f"ops-viewer got {_listing(reply)}")


def _listing(reply: httpx.Response) -> str:
    problem = mcp.problem(reply)
    return f"HTTP {reply.status_code} {problem}" if problem else f"a list of {len(mcp.tool_names(reply))}"


def _show_tools(lists: Replies, calls: Replies) -> views.View:
    listed = {subject: mcp.tool_names(reply) for subject, reply in lists.items()}
    tools = dict.fromkeys(tool for names in listed.values() for tool in names)
    rows = [
        {"tool": tool} | {subject: "listed" if tool in names else "no" for subject, names in listed.items()}
        for tool in tools
    ]
    outcomes = {
        f"{subject} calls {mcp.called(reply)}": (
            f"{reply.status_code} {mcp.problem(reply) or 'with a result'}"
        )
        for subject, reply in calls.items()
    }
    return views.table(rows) + views.facts(outcomes)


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


def _log_request_outcome(reply: httpx.Response, traffic: Traffic) -> str:
    if reply.status_code == 403:
        return "forbidden"
    if task := task_in(reply):
        tool = "search_service_logs"
        if a2a.state(task) == "completed" and any("lines" in result for result in tool_results(task, tool)):
            return "logs"
        if any(line.get("gen_ai.tool.name") == tool and "reason" in line for line in traffic.log):
            return "call_refused"
        if traffic.model_calls and all(tool not in call["tools"] for call in traffic.model_calls):
            return "no_tool"
    return Other(shorten(summary(reply)))


def _show_log_request(reply: httpx.Response, traffic: Traffic) -> views.View:
    rows = [
        {
            "listener": line["listener"],
            "request": line.get("a2a.method") or line.get("mcp.method.name"),
            "tool": line.get("gen_ai.tool.name"),
            "the token's subject": line.get("jwt.sub"),
            "status": line.get("http.status"),
        }
        for line in sorted(traffic.log, key=lambda line: line["listener"])
        if line["listener"] != "llm"
    ]
    return (
        views.facts({"The reply": shorten(summary(reply), 240)})
        + views.heading("In the gateway's log")
        + views.table(rows)
    )


VIEWER_ASKS_THE_AGENT = Choice(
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
    observe=_log_request_outcome,
    show=_show_log_request,
    explanation="The agent calls tools with **its own token**, so the rules saw `agentops-agent`. A program "
    "that lends its rights to a caller who lacks them is called a **confused deputy**. Here, whoever may "
    "talk to the agent may read all that the agent may. To close the gap, admit fewer callers, give the "
    "agent fewer tools, or have it call with a token made for each caller.",
)

QUESTIONS = [WHICH_401, VIEWER_LIST, VIEWER_ASKS_THE_AGENT]
