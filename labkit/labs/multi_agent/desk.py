"""The night desk's write tools, and the gateway config that puts them beside the read tools."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from labkit.course import Trial
from labkit.course.hosting import RunningServer
from labkit.course.probes import one_route_config
from labkit.wire.a2a import Json
from stack.launcher import AUDIENCE, ISSUER

CONTROLS_PORT = 9999
RESTART = "restart_service"
CONTROLS = (RESTART, "stop_service")
_NAME_ONLY = {"type": "object", "properties": {"name": {"type": "string"}}}


def config_with(rules: list[Any]) -> str:
    """Both servers behind one listener, which needs a token and applies `rules` to each tool."""
    tokens = {"mode": "strict", "issuer": ISSUER, "audiences": [AUDIENCE], "jwks": {"file": "$LAB_JWKS"}}
    targets = [
        {"name": name, "mcp": {"host": f"http://localhost:{port}/mcp"}}
        for name, port in (("ops", 8000), ("controls", CONTROLS_PORT))
    ]
    policies = {"jwtAuth": tokens, "mcpAuthorization": {"rules": rules}}
    return one_route_config(3000, policies, {"mcp": {"targets": targets}})


class ToolServer:
    """Made-up MCP tools that only record their calls. The SDK would be slow to import for so little."""

    def __init__(self, tools: Iterable[str] = CONTROLS) -> None:
        self.tools = list(tools)
        self.calls: list[Json] = []

    def controls_server(self) -> Any:
        return json_app({"/mcp": self.answer})

    def take_restarts(self) -> list[str]:
        """The services that were restarted since the last look."""
        calls, self.calls = self.calls, []
        return [call["arguments"].get("name") for call in calls if call["name"] == RESTART]

    def answer(self, request: Json) -> Json:
        reply, params = {"jsonrpc": "2.0", "id": request.get("id")}, request.get("params", {})
        if request.get("method") == "tools/list":
            tools = [{"name": name, "description": name, "inputSchema": _NAME_ONLY} for name in self.tools]
            result = {"tools": tools, "ttlMs": 0, "cacheScope": "private"}
        elif request.get("method") == "tools/call":
            self.calls.append({"name": params.get("name"), "arguments": params.get("arguments", {})})
            done = {
                "status": "healthy" if params.get("name") == RESTART else "done",
                **self.calls[-1]["arguments"],
            }
            result = {"content": [{"type": "text", "text": json.dumps(done)}], "structuredContent": done}
        else:
            return reply | {"error": {"code": -32601, "message": "Method not found"}}
        return reply | {"result": result | {"resultType": "complete"}}


def json_app(handlers: Mapping[str, Callable[[Json], Json]]) -> Any:
    """An ASGI app that answers a POST to each path with its handler's JSON."""
    from starlette.applications import Starlette
    from starlette.requests import Request
    from starlette.responses import JSONResponse
    from starlette.routing import Route

    async def respond(request: Request) -> JSONResponse:
        return JSONResponse(handlers[request.url.path](await request.json()))

    return Starlette(routes=[Route(path, respond, methods=["POST"]) for path in handlers])


def serve_for(trial: Trial, handlers: Mapping[str, Callable[[Json], Json]]) -> RunningServer:
    """It stops when the check ends."""
    server = RunningServer(json_app, [handlers])
    trial.cleanup.callback(server.stop)
    return server
