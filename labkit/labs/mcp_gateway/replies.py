"""An MCP reply in one line, for a table or a check's feedback."""

import httpx

from labkit.wire import mcp


def gist(reply: httpx.Response) -> str:
    if problem := mcp.problem(reply):
        return f"HTTP {reply.status_code}: {problem}"
    if (result := mcp.reply(reply)["result"]).get("tools") is not None:
        return f"{len(result['tools'])} tools: {', '.join(mcp.tool_names(reply))}"
    return f"The tool's result, with the fields {', '.join(mcp.tool_result(reply) or {})}"
