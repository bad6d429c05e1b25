"""An agent with no gateway in front, and one named caller at it, for checks that need real tasks."""

from dataclasses import dataclass
from typing import Any

import httpx

from labkit.wire import a2a, mcp
from stack.launcher import IDENTITY_HEADER, Stack

SERVICES = ("agent", "tools", "model")
NAMED_CALLERS = {"AGENT_TRUSTED_IDENTITY_HEADER": IDENTITY_HEADER}


@dataclass
class Desk:
    stack: Stack
    http: httpx.Client
    caller: str

    def post(self, body: a2a.Json) -> httpx.Response:
        return self.http.post(self.stack.urls["agent"], json=body, headers={IDENTITY_HEADER: self.caller})

    def task(self, body: a2a.Json) -> a2a.Json:
        return a2a.task(self.post(body))

    def read(self, tool: str, **arguments: Any) -> a2a.Json:
        """The world as the tool server sees it, whatever a task may claim."""
        response = mcp.post(self.http, self.stack.urls["tools"], mcp.call_tool(tool, **arguments))
        return mcp.tool_result(response) or {}
