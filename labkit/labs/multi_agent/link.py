"""The three requests that an agent's loop makes."""

import ssl
from dataclasses import dataclass, field

import httpx

from labkit.wire import chat, mcp
from labkit.wire.a2a import Json
from labkit.wire.client import TIMEOUT_S, bearer
from stack.launcher import FAKE_MODEL


@dataclass(frozen=True)
class Link:
    """One agent's way to its model and, with its token, to its tools."""

    model_url: str
    tools_url: str = ""
    token: str = field(default="", repr=False)

    def list_tools(self) -> list[Json]:
        """Each has a `name`, a `description` and an `inputSchema`. A caller who is refused gets none."""
        return list(mcp.reply(self._post(mcp.list_tools())).get("result", {}).get("tools", []))

    def call_tool(self, name: str, arguments: Json) -> Json:
        """The tool's result, or `{"error": why}`."""
        reply = self._post(mcp.call_tool(name, **arguments))
        result = mcp.tool_result(reply)
        return {"error": mcp.problem(reply)} if result is None else result

    def ask_model(self, messages: list[Json], tools: list[Json]) -> Json:
        """The model's next message, when it is offered `tools`."""
        body: Json = {"model": FAKE_MODEL, "messages": messages}
        if tools:
            body["tools"] = [{"type": "function", "function": _as_function(tool)} for tool in tools]
        with _client() as http:
            reply = http.post(self.model_url + chat.PATH, json=body)
        if not reply.is_success:
            raise RuntimeError(f"The model answered HTTP {reply.status_code}: {reply.text}")
        return dict(reply.json()["choices"][0]["message"])

    def _post(self, body: Json) -> httpx.Response:
        with _client() as http:
            return mcp.post(http, self.tools_url, body, bearer(self.token) if self.token else {})


def _as_function(tool: Json) -> Json:
    return {"name": tool["name"], "description": tool["description"], "parameters": tool["inputSchema"]}


def _client() -> httpx.Client:
    """The lab speaks plain HTTP, so this loads no certificates."""
    return httpx.Client(verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), trust_env=False, timeout=TIMEOUT_S)
