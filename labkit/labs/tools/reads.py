"""What a read tool accepts, and how it says no."""

import json

import httpx

from labkit import views
from labkit.course import Choice, Option, Other, Several
from labkit.wire import a2a, mcp
from labkit.wire.replies import request_body

LOGS_TOOL = "search_service_logs"
# The argument that each option's label speaks of.
_ODD = {
    "huge": ("limit", 5000),
    "text": ("limit", "2"),
    "sql": ("service", "inventory' OR '1'='1"),
    "invented": ("level", "ERROR"),
}


def _in_brief(reply: httpx.Response) -> str:
    result = mcp.tool_result(reply)
    if result is None:
        refusal = mcp.reply(reply).get("result", {}).get("structuredContent", {}).get("error")
        return str(refusal or mcp.problem(reply))
    if "lines" not in result:
        return "a result that is not a log"
    levels = ", ".join(line["level"] for line in result["lines"])
    return f"{len(result['lines'])} lines: {levels}" if levels else "no lines"


def _kind_of_reply(reply: httpx.Response) -> str:
    if reply.status_code == 404:
        return "http_error"
    body = mcp.reply(reply) if reply.status_code == 200 else {}
    if "error" in body:
        return "rpc_error"
    if body.get("result", {}).get("isError"):
        return "flagged_result"
    if (mcp.tool_result(reply) or {}).get("lines") == []:
        return "empty_result"
    return Other(f"HTTP {reply.status_code}, with {_in_brief(reply)}")


def _show_reply(reply: httpx.Response) -> views.View:
    body = mcp.reply(reply)
    result = body.get("result", {})
    seen = {
        "HTTP status": reply.status_code,
        "error": body.get("error", "(absent)"),
        "result.isError": json.dumps(result.get("isError")),
        "result.structuredContent": json.dumps(result.get("structuredContent")),
    }
    return views.facts(seen) + views.folded("The whole reply", views.json_block(body))


HOW_A_TOOL_REFUSES = Choice(
    id="how_a_tool_refuses",
    prompt="You ask for the logs of `warehouse`, a service that does not exist. What comes back?",
    options=[
        Option(
            "http_error",
            "HTTP 404",
            "HTTP did its job: the request reached the server and was answered. A monitor that counts HTTP "
            "errors would see nothing here.",
        ),
        Option(
            "rpc_error",
            "HTTP 200, with a JSON-RPC error",
            "MCP keeps those for a request that the server cannot handle at all. This one was well formed, "
            "and the tool ran.",
        ),
        Option("flagged_result", "HTTP 200, with a result marked as an error"),
        Option(
            "empty_result",
            "HTTP 200, with a result whose list of lines is empty",
            "A model would read that as *no errors in the logs*, and report good news about a typing "
            "mistake.",
        ),
    ],
    observe=_kind_of_reply,
    show=_show_reply,
    explanation="A tool's refusal is a **result**, with `isError` set, because its reader is the model. "
    "This one says what was wrong and lists the names that would work, so a model can correct itself. It "
    "holds no stack trace, path or SQL: whatever a tool returns may be repeated to the caller.",
)


def _call_behind(reply: httpx.Response) -> tuple[str, a2a.Json]:
    return mcp.called(reply), request_body(reply)["params"].get("arguments", {})


def _read_row(reply: httpx.Response) -> dict[str, str]:
    tool, arguments = _call_behind(reply)
    return {
        "call": f"{tool}({json.dumps(arguments)})",
        "": "refused" if mcp.tool_result(reply) is None else "answered",
        "result": _in_brief(reply),
    }


def _reads_with_lines(replies: dict[str, httpx.Response]) -> list[str] | Other:
    calls = {key: _call_behind(reply) for key, reply in replies.items()}
    if calls.keys() == _ODD.keys() and all(
        tool == LOGS_TOOL and _ODD[key] in arguments.items() for key, (tool, arguments) in calls.items()
    ):
        return [key for key, reply in replies.items() if (mcp.tool_result(reply) or {}).get("lines")]
    return Other("\n".join(f"{row['call']} gave {row['result']}" for row in map(_read_row, replies.values())))


def _show_reads(replies: dict[str, httpx.Response]) -> views.View:
    return views.table(map(_read_row, replies.values()), mark=lambda row: row[""] == "answered")


ODD_ARGUMENTS = Several(
    id="odd_arguments",
    prompt="A model can write any arguments at all. Which of these calls come back with log lines?",
    options=[
        Option(
            "huge",
            "limit is 5000",
            "The schema's `maximum` is enforced. The tool could have cut 5000 down to 100, but then the "
            "model would believe that it had seen everything.",
        ),
        Option(
            "text",
            'limit is the text "2", not a number',
            "The library that checks the server's arguments, pydantic, turns the text into a number before "
            "it checks the bounds. It accepts a little more than the schema says.",
        ),
        Option(
            "sql",
            "service is  inventory' OR '1'='1",
            "The name reaches SQLite as a value and never as SQL, so it is just the name of no service.",
        ),
        Option(
            "invented",
            'There is an extra argument, level="ERROR"',
            "The schema does not forbid other arguments, so the server drops this one without a word. Look "
            "at the levels that came back.",
        ),
    ],
    observe=_reads_with_lines,
    show=_show_reads,
    explanation="Types and bounds are checked **on the server**, before the query runs, so no model can "
    "talk its way past them. The bound matters because each line that a tool returns is sent to the model, "
    "and paid for. The invented argument is the quiet danger: the model asked for errors, got every level, "
    "and was not told.",
)

QUESTIONS = [HOW_A_TOOL_REFUSES, ODD_ARGUMENTS]
