"""Studio's routes and CORS headers."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

import jwt
from aiohttp import web

from stack.studio.manifest import manifest
from stack.studio.messages import Messages
from stack.studio.model import StudioModelClient
from stack.studio.tasks import MAX_BODY_BYTES, Tasks
from stack.support.service import Context, Controls
from stack.support.serving import serve_aiohttp


async def allow_every_origin(request: web.Request, response: web.StreamResponse) -> None:
    if request.path.startswith("/api/a2a/"):
        response.headers["Access-Control-Allow-Origin"] = "*"


async def preflight(request: web.Request) -> web.Response:
    method = "GET" if request.path.endswith("/manifest") else "POST"
    allowed = {
        "Access-Control-Allow-Methods": f"{method}, OPTIONS",
        "Access-Control-Allow-Headers": "Content-Type, Authorization, X-A2A-API-Key",
    }
    return web.Response(status=204, headers=allowed)


@asynccontextmanager
async def serve(context: Context) -> AsyncIterator[Controls]:
    async def health(_: web.Request) -> web.Response:
        now = datetime.fromtimestamp(context.clock.now(), UTC).isoformat(timespec="milliseconds")
        return web.json_response({"status": "ok", "service": "agent-studio", "timestamp": now[:-6] + "Z"})

    (key,) = jwt.PyJWKSet.from_json(Path(context.settings["LAB_JWKS"]).read_text("utf-8")).keys
    model = StudioModelClient(context.settings)
    messages = Messages(
        model, context.clock, key, context.settings["LAB_ISSUER"], context.settings["LAB_AUDIENCE"]
    )
    app = web.Application(client_max_size=MAX_BODY_BYTES)
    app.on_response_prepare.append(allow_every_origin)
    app.add_routes(
        [
            web.get("/api/health", health),
            web.get("/api/a2a/manifest", manifest),
            web.post("/api/a2a/tasks", Tasks(model, context.clock).handle),
            web.post("/api/a2a/messages", messages.handle),
            *(web.options(f"/api/a2a/{name}", preflight) for name in ("manifest", "tasks", "messages")),
        ]
    )
    async with model.session, serve_aiohttp(app, context.listen("studio")):
        yield {}
