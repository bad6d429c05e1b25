"""MCP's requests and replies as plain dicts, in revision 2026-07-28, where each POST stands alone."""

from collections.abc import Mapping
from typing import Any

import httpx

from labkit.wire.a2a import Json, events, rpc
from labkit.wire.replies import request_body

VERSION = "2026-07-28"
_META = {
    "io.modelcontextprotocol/protocolVersion": VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
}


def list_tools() -> Json:
    return rpc("tools/list", _meta=dict(_META))


def call_tool(tool: str, /, **arguments: Any) -> Json:
    return rpc("tools/call", name=tool, arguments=arguments, _meta=dict(_META))


def headers(body: Json) -> dict[str, str]:
    """What the protocol asks for beside `body`. The `Mcp-` headers repeat what the body says."""
    named = {"Mcp-Name": body["params"]["name"]} if "name" in body["params"] else {}
    return {
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": VERSION,
        "Mcp-Method": body["method"],
        **named,
    }


def post(
    http: httpx.Client, origin: str, body: Json, more: Mapping[str, str] = {}, path: str = "/mcp"
) -> httpx.Response:
    """Send `body` to the MCP endpoint at `origin`, with `more` headers such as a credential."""
    return http.post(origin + path, json=body, headers={**headers(body), **more})


def reply(response: httpx.Response) -> Json:
    """The JSON-RPC reply in a JSON body or an event stream, or {} if the response holds none."""
    try:
        messages = list(events(response))
    except ValueError:
        return {}
    return next((one for one in messages if isinstance(one, dict) and one.keys() & {"result", "error"}), {})


def tool_names(response: httpx.Response) -> list[str]:
    """The tools in a reply to `tools/list`. A request that failed lists none."""
    return [tool["name"] for tool in reply(response).get("result", {}).get("tools", [])]


def tool_result(response: httpx.Response) -> Json | None:
    """What a tool returned, or None if the call was refused or the tool failed."""
    result = reply(response).get("result")
    return result.get("structuredContent", {}) if result and not result.get("isError") else None


def problem(response: httpx.Response) -> str:
    """Why a request did not succeed, as the reply gives it. It is empty if the request succeeded."""
    answer = reply(response)
    if "result" not in answer:
        error = answer.get("error")
        return str(error["message"]) if isinstance(error, dict) else response.text or response.reason_phrase
    result = answer["result"]
    return "".join(part.get("text", "") for part in result["content"]) if result.get("isError") else ""


def is_tool_list(response: httpx.Response) -> bool:
    return "tools" in reply(response).get("result", {})


def called(response: httpx.Response) -> str:
    """The tool that the request named. If it named none, this is its method."""
    body = request_body(response)
    return str(body["params"].get("name", body["method"]))


def summary(response: httpx.Response) -> str:
    """One line: the problem, the listed tools, or the fields of the result."""
    if cause := problem(response):
        return f"HTTP {response.status_code}: {cause}"
    if is_tool_list(response):
        names = tool_names(response)
        return f"{len(names)} tool{'s' * (len(names) > 1)}: {', '.join(names)}" if names else "No tools"
    return f"A result with the fields {', '.join(tool_result(response) or reply(response)['result'])}"
