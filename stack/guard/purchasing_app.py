"""The purchasing agent's HTTP routes, on a2a-sdk."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import DefaultServerCallContextBuilder, create_agent_card_routes, create_jsonrpc_routes
from a2a.types import AgentCard
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from stack.guard.endpoints import application, data, owner_only
from stack.guard.purchasing import AS_SENT, PurchasingAgent
from stack.guard.receiver import Guard
from stack.guard.tasks import UnlistedTasks

IDLE_TASK_S = 5  # After this, a task that waits for input lives in the database alone.


class WithMessageAsSent(DefaultServerCallContextBuilder):
    """Signatures cover the caller's JSON, which the SDK's protobuf types do not give back unchanged."""

    def build(self, request: Request) -> ServerCallContext:
        context = super().build(request)
        context.state[AS_SENT] = getattr(request.state, AS_SENT, None)
        return context


@asynccontextmanager
async def purchasing_app(
    guard: Guard, card: AgentCard, tasks_path: Path, owner_token: str
) -> AsyncIterator[Starlette]:
    tasks = UnlistedTasks(tasks_path)
    handler = DefaultRequestHandler(PurchasingAgent(guard), tasks, card, interrupted_task_timeout=IDLE_TASK_S)
    [rpc] = create_jsonrpc_routes(handler, "/", WithMessageAsSent(), enable_v0_3_compat=True)

    async def call(request: Request) -> Response:
        with suppress(ValueError, LookupError, TypeError, RecursionError):  # The SDK words these errors.
            setattr(request.state, AS_SENT, (await request.json())["params"]["message"])
        return await rpc.endpoint(request)

    async def audit(_: Request) -> Response:
        return data(guard.ledger.trail())

    routes = [Route("/", call, methods=["POST"]), Route("/audit", owner_only(owner_token, audit))]
    try:
        yield application([*create_agent_card_routes(card), *routes])
    finally:
        await handler.aclose()
        tasks.close()
