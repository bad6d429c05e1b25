"""Put some work behind A2A: recover, serve, drain. The agent and the specialist both start here."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from a2a.server.routes import create_agent_card_routes
from a2a.types import AgentCard
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from stack.agent.admission import MAX_BODY_BYTES, Admission
from stack.agent.bindings import JsonRpc, rest_routes
from stack.agent.card import PATH_0_3, PATH_1_0, PATH_REST
from stack.agent.handler import Handler
from stack.agent.runner import Runner
from stack.agent.settings import Settings
from stack.support.service import Context
from stack.support.serving import serve_asgi


@asynccontextmanager
async def serve_a2a(
    context: Context, settings: Settings, card_at: Callable[[str], AgentCard], runner: Runner
) -> AsyncIterator[None]:
    async def health(_: Request) -> JSONResponse:
        return (
            JSONResponse({"status": "draining"}, 503) if runner.draining else JSONResponse({"status": "ok"})
        )

    listener = context.listen(context.name)
    card = card_at(context.url(context.name))
    handler = Handler(runner)
    json_rpc = JsonRpc(handler).endpoint
    app = Starlette(
        routes=[
            *(Route(path, json_rpc, methods=["POST"]) for path in (PATH_0_3, "/a2a/invoke", PATH_1_0)),
            *rest_routes(handler, PATH_REST),
            *create_agent_card_routes(card),
            Route("/healthz", health),
        ],
        middleware=[Middleware(Admission, settings.trusted_identity_header)],
        max_body_size=MAX_BODY_BYTES,
    )
    app.router.redirect_slashes = False  # Behind a gateway, a redirect would name the wrong address.
    runner.recover()
    async with serve_asgi(app, listener):
        try:
            yield
        finally:
            await runner.drain(settings.drain_timeout_s)
