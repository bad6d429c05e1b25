"""What both MCP servers share: one shape for errors, a span for each call, and the labs' controls."""

import asyncio
import inspect
import json
import logging
import sqlite3
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import rich.logging  # noqa: F401  (The SDK would import it on first use, after the fork.)
from mcp import MCPError
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import INVALID_PARAMS, CallToolResult, TextContent, ToolAnnotations
from opentelemetry.trace import SpanKind, StatusCode, Tracer
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from pydantic import ValidationError

from stack.protocols import health
from stack.support.errors import StackError
from stack.support.json_input import Json, field_problems
from stack.support.service import Context, Controls
from stack.support.serving import LOOPBACK_HOSTS, serve_asgi
from stack.support.tracing import tracing
from stack.world.database import DATABASE, open_database
from stack.world.records import ToolRefusal

logger = logging.getLogger(__name__)

LOOPBACK_ONLY = TransportSecuritySettings(
    allowed_hosts=LOOPBACK_HOSTS, allowed_origins=["http://localhost:*", "http://127.0.0.1:*"]
)
MAX_RECORDED_CALLS = 10_000


class ToolScript:
    """Lets a lab make calls hang, and see which calls arrived."""

    def __init__(self, tools: list[str]) -> None:
        self.calls: deque[Json] = deque(maxlen=MAX_RECORDED_CALLS)
        self._tools = tools
        self._stalled: set[str] = set()
        self._stalls_left: float = 0
        self._released = asyncio.Event()

    def set(self, behaviour: str, tool: str | None = None, times: int | None = None) -> None:
        if behaviour != "stall":
            raise StackError(f"There is no behaviour {behaviour!r}. The tools can only 'stall'.")
        if tool is not None and tool not in self._tools:
            raise StackError(f"There is no tool {tool!r}. Choose from: {', '.join(self._tools)}.")
        self._stalled = {tool} if tool else set(self._tools)
        self._stalls_left = float("inf") if times is None else times

    def reset(self) -> None:
        self.calls.clear()
        self._stalls_left = 0
        self._released.set()
        self._released = asyncio.Event()

    async def admit(self, name: str, arguments: Json) -> None:
        self.calls.append({"name": name, "arguments": arguments})
        if name in self._stalled and self._stalls_left > 0:
            self._stalls_left -= 1
            await self._released.wait()


class ReadServer(MCPServer):
    """Serves every public method of `reads` as a tool."""

    def __init__(self, name: str, reads: object, tracer: Tracer) -> None:
        super().__init__(name, log_level="WARNING")
        self._tracer = tracer
        self._names = sorted(name for name in vars(type(reads)) if not name.startswith("_"))
        self.script = ToolScript(self._names)
        for tool in (getattr(reads, name) for name in self._names):
            hints = ToolAnnotations(read_only_hint=True, open_world_hint=False)
            self.add_tool(tool, description=inspect.getdoc(tool), annotations=hints)

    async def call_tool(self, name: str, arguments: Json, context: Any = None) -> Any:
        caller = TraceContextTextMapPropagator().extract(context.headers)
        with self._tracer.start_as_current_span(
            f"tools/call {name}", caller, SpanKind.SERVER, {"gen_ai.tool.name": name}
        ) as span:
            await self.script.admit(name, arguments)
            if name not in self._names:  # No tool ran, so MCP wants a protocol error and not a result.
                raise MCPError(INVALID_PARAMS, f"Unknown tool: {name}")
            try:
                return await super().call_tool(name, arguments, context)
            except ToolError as error:
                span.set_status(StatusCode.ERROR)
                result = {"error": self._explain(name, error.__cause__)}
                text = TextContent(type="text", text=json.dumps(result))
                return CallToolResult(content=[text], structured_content=result, is_error=True)

    def _explain(self, name: str, cause: BaseException | None) -> str:
        if isinstance(cause, ToolRefusal):
            return str(cause)
        if isinstance(cause, ValidationError):
            return f"Invalid arguments. {field_problems(cause)}"
        logger.error("%s failed", name, exc_info=cause)
        return f"The tool {name} failed."


@asynccontextmanager
async def serve_reads(
    context: Context, reads: Callable[[sqlite3.Connection], object]
) -> AsyncIterator[Controls]:
    with open_database(context.state / DATABASE, read_only=True) as db, tracing(context) as tracer:
        server = ReadServer(f"agentops-{context.name}", reads(db), tracer)
        # The server is stateless, so no client loses a session when it restarts.
        app = server.streamable_http_app(stateless_http=True, transport_security=LOOPBACK_ONLY)
        app.router.routes.extend(health.routes())
        script = server.script
        async with serve_asgi(app, context.listen(context.name)):
            yield {"script": script.set, "reset": script.reset, "calls": lambda: list(script.calls)}
            script.reset()
