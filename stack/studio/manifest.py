"""GET /api/a2a/manifest: Studio's description of itself, which is not an A2A agent card."""

import re

from aiohttp import web

from stack.support.json_input import Json

DEFAULT_CAPABILITY = "visual_graph_orchestration"
_ORIGIN = re.compile(r"https?://([\w.-]{1,253}|\[[0-9a-f:.]{2,45}\])(:\d{1,5})?", re.ASCII)


async def manifest(request: web.Request) -> web.Response:
    def forwarded(header: str, otherwise: str) -> str:  # Each proxy appends, so the first is the caller's.
        return request.headers.get(header, "").split(",")[0].strip().lower() or otherwise

    origin = (
        f"{forwarded('X-Forwarded-Proto', request.scheme)}://{forwarded('X-Forwarded-Host', request.host)}"
    )
    if not _ORIGIN.fullmatch(origin):
        cause = "X-Forwarded-Proto must be http or https, and X-Forwarded-Host or Host a host[:port]."
        return web.json_response({"error": cause}, status=400)
    return web.json_response(_describe(origin))


def _describe(origin: str) -> Json:
    return {
        "name": "agent-studio-orchestrator",
        "displayName": "Studio",
        "description": "Hands each delegated task to a language model and returns what it wrote.",
        "version": "1.0.0",
        "protocolVersion": "1.0.0",
        "provider": {"name": "Agent Studio", "url": origin},
        "endpoints": {
            "tasks": f"{origin}/api/a2a/tasks",
            "stream": f"{origin}/api/a2a/tasks?stream=true",
            "messages": f"{origin}/api/a2a/messages",
            "health": f"{origin}/api/health",
        },
        "capabilities": [
            {
                "id": DEFAULT_CAPABILITY,
                "name": "Graph orchestration",
                "description": "The capability of a task that names none.",
                "inputSchema": {"type": "object", "properties": {"prompt": {"type": "string"}}},
                "tags": ["orchestration"],
            },
            {
                "id": "mcp_tool_execution",
                "name": "MCP tool execution",
                "description": "Echoed in the result. The task goes to the model all the same.",
                "tags": ["mcp"],
            },
        ],
        "auth": {"type": "none"},
        "tags": ["a2a", "mcp"],
        "metadata": {"platform": "Agent Studio", "features": ["live-token-streaming"]},
    }
