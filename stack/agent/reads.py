"""The client for the read tools, which live on an MCP server, usually behind the gateway."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager

import httpx2
from a2a.utils.errors import A2AError
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp.types import INVALID_PARAMS, CallToolResult, TextContent
from opentelemetry.trace import Span, Tracer

from stack.agent import outbound
from stack.agent.failures import BoundExceeded, TaskFailure
from stack.agent.json_limits import read_json
from stack.agent.parts import ToolCall
from stack.agent.settings import Settings
from stack.support.json_input import Json
from stack.support.outbound import bearer

logger = logging.getLogger(__name__)

PROTOCOL = "2026-07-28"  # It has no handshake and no session, so a restart upstream loses nothing.


class ReadToolsClient:
    def __init__(self, http: httpx2.AsyncClient, url: str, settings: Settings, tracer: Tracer) -> None:
        self._http = http
        self._url = url
        self._settings = settings
        self._tracer = tracer

    async def declarations(self) -> list[Json]:
        """Each invocation fetches the list, because the gateway's policy decides which tools there are."""
        async with tool_deadline(self._settings, "The tool server"):
            try:
                async with self._client() as client:
                    page = await client.list_tools()
                    tools = list(page.tools)
                    while page.next_cursor:
                        page = await client.list_tools(cursor=page.next_cursor)
                        tools += page.tools
            except Exception as error:
                logger.warning("Could not list the tools: %r", error)
                raise TaskFailure(
                    "The agent could not get its list of tools, and will not answer without them.",
                    error="tools_unreachable",
                ) from None
        return [
            {"name": tool.name, "description": tool.description or "", "parameters": tool.input_schema}
            for tool in tools
        ]

    async def call(self, call: ToolCall) -> Json:
        with tool_span(self._tracer, call):
            async with tool_deadline(self._settings, f"The tool {call.name}"):
                try:
                    return await self._call(call)
                except Exception as error:
                    logger.warning("Could not call %s: %r", call.name, error)
                    return {"error": f"The tool {call.name} could not be reached."}

    async def _call(self, call: ToolCall) -> Json:
        async with self._client() as client:
            try:
                result = await client.call_tool(call.name, call.args)
            except MCPError as error:
                if error.code != INVALID_PARAMS:
                    raise
                return {"error": f"The call to {call.name} was refused."}
        return _as_object(result)

    def _client(self) -> Client:
        transport = streamable_http_client(self._url, http_client=self._http)
        return Client(transport, mode=PROTOCOL, cache=None, validate_tool_results=False)


def _as_object(result: CallToolResult) -> Json:
    """Our tools return objects, but a gateway may federate any server."""
    content = result.structured_content
    if not isinstance(content, dict) or (result.is_error and "error" not in content):
        text = "\n".join(part.text for part in result.content if isinstance(part, TextContent))
        content = {"error" if result.is_error else "result": text}
    try:
        return read_json(json.dumps(content).encode())
    except A2AError as error:
        return {"error": f"The tool's result cannot be used. {error.message}"}


@asynccontextmanager
async def tool_deadline(settings: Settings, who: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(settings.tool_timeout_s):
            yield
    except TimeoutError:
        raise BoundExceeded(
            "tool_timeout", f"{who} did not answer within {settings.tool_timeout_s:g} s."
        ) from None


def tool_span(tracer: Tracer, call: ToolCall) -> AbstractContextManager[Span]:
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": call.name}
    return tracer.start_as_current_span(f"execute_tool {call.name}", attributes=attributes)


@asynccontextmanager
async def connect_reads(settings: Settings, tracer: Tracer) -> AsyncIterator[ReadToolsClient]:
    async with outbound.sdk_client(settings.mcp_url, settings, bearer(settings.mcp_token)) as http:
        yield ReadToolsClient(http, str(settings.mcp_url), settings, tracer)
