"""What the agent and the specialist share: open the connections, then recover, serve A2A and drain."""

import sqlite3
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from a2a.server.routes import create_agent_card_routes
from a2a.types import AgentCard
from opentelemetry.trace import Tracer
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import Route

from stack.agent.admission import MAX_BODY_BYTES, Admission
from stack.agent.bindings import JsonRpc, rest_routes
from stack.agent.card import CACHE_CONTROL, PATH_0_3, PATH_1_0, PATH_REST
from stack.agent.handler import A2AHandler
from stack.agent.model import ModelClient, connect_model
from stack.agent.reads import ReadToolsClient, connect_reads
from stack.agent.runner import TaskRunner, Work
from stack.agent.settings import Settings, read_settings
from stack.protocols import health
from stack.support.service import Context
from stack.support.serving import serve_asgi
from stack.support.tracing import tracing
from stack.world.database import DATABASE, open_store


@dataclass(frozen=True)
class Dependencies:
    settings: Settings
    db: sqlite3.Connection
    tracer: Tracer
    model: ModelClient
    reads: ReadToolsClient


@asynccontextmanager
async def open_dependencies(context: Context, own_file: str = "") -> AsyncIterator[Dependencies]:
    """No server is contacted yet, so the service starts even if the others are down.

    A service with an `own_file` shares neither the agent's store nor its world.
    """
    settings = read_settings(context.settings)
    store, world = (context.state / (own_file or name) for name in (settings.store, DATABASE))
    with open_store(store, world) as db, tracing(context) as tracer:
        async with connect_model(settings, tracer) as model, connect_reads(settings, tracer) as reads:
            yield Dependencies(settings, db, tracer, model, reads)


@asynccontextmanager
async def serve_a2a(
    context: Context,
    deps: Dependencies,
    card_at: Callable[[str], AgentCard],
    work: Work,
    more_routes: Sequence[Route] = (),
) -> AsyncIterator[None]:
    listener = context.listen(context.name)
    card = card_at(context.url(context.name))
    # The launcher runs one process for each service, so no two replicas have the same name.
    runner = TaskRunner(deps.db, context.name, context.clock, deps.tracer, work)
    handler = A2AHandler(runner)
    json_rpc = JsonRpc(handler).endpoint
    app = Starlette(
        routes=[
            *(Route(path, json_rpc, methods=["POST"]) for path in (PATH_0_3, "/a2a/invoke", PATH_1_0)),
            *rest_routes(handler, PATH_REST),
            *create_agent_card_routes(card, cache_control=CACHE_CONTROL),
            *health.routes(lambda: runner.draining),
            *more_routes,
        ],
        middleware=[Middleware(Admission, deps.settings.trusted_identity_header)],
        max_body_size=MAX_BODY_BYTES,
    )
    app.router.redirect_slashes = False  # Behind a gateway, a redirect would name the wrong address.
    runner.recover()
    async with serve_asgi(app, listener), runner.watching():
        try:
            yield
        finally:
            await runner.drain(deps.settings.drain_timeout_s)
