"""What an MCP exchange was about and how it ended, for a table or a check's feedback."""

import json

import httpx

from labkit.wire import mcp


def gist(reply: httpx.Response) -> str:
    if problem := mcp.problem(reply):
        return f"HTTP {reply.status_code}: {problem}"
    result = mcp.reply(reply)["result"]
    if is_a_list(reply):
        return f"{len(result['tools'])} tools: {', '.join(mcp.tool_names(reply))}"
    return f"A result with the fields {', '.join(mcp.tool_result(reply) or result)}"


def called(reply: httpx.Response) -> str:
    """The tool that the request named, or else its method."""
    body = json.loads(reply.request.content)
    return str(body["params"].get("name", body["method"]))


def is_a_list(reply: httpx.Response) -> bool:
    return "tools" in mcp.reply(reply).get("result", {})
