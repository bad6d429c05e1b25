"""The purchasing agent's HTTP routes, on a2a-sdk."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.types import AgentCard, CancelTaskRequest, Message, SendMessageRequest, Task
from a2a.utils.errors import InvalidParamsError, JSONParseError, TaskNotCancelableError
from pydantic_core import from_json
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from stack.guard.endpoints import application, data, owner_only
from stack.guard.purchasing import AS_SENT, SKILL, PurchasingAgent
from stack.guard.receiver import Guard
from stack.guard.request import authenticate
from stack.guard.tasks import UnlistedTasks
from stack.guard.verdict import REPLAYED, Blocked
from stack.protocols.a2a_calls import VersionedContexts, json_rpc_endpoint
from stack.support.json_input import Json, dig, without_bom

IDLE_TASK_S = 5  # After this, a task that waits for input lives in the database alone.


class WithMessageAsSent(VersionedContexts):
    """Signatures cover the caller's JSON, which the SDK's protobuf types do not give back unchanged."""

    def build(self, request: Request) -> ServerCallContext:
        context = super().build(request)
        context.state[AS_SENT] = getattr(request.state, AS_SENT, None)
        return context


class OwnTasksOnly(DefaultRequestHandler):
    """A task's id is not a credential. Knowing it must not let anyone end the task or order in its place."""

    def __init__(self, guard: Guard, tasks: UnlistedTasks, card: AgentCard) -> None:
        super().__init__(PurchasingAgent(guard, tasks), tasks, card, interrupted_task_timeout=IDLE_TASK_S)
        self._guard = guard
        self._tasks = tasks

    async def on_message_send(self, params: SendMessageRequest, context: ServerCallContext) -> Message | Task:
        if task := await self._tasks.get(params.message.task_id, context):
            try:
                self._claim(task.id, context.state[AS_SENT])
            except Blocked as refusal:
                if self._tasks.sender_of(task.id):
                    raise InvalidParamsError(
                        f"The task is unchanged: only its own sender continues it. {refusal}"
                    ) from None
        return await super().on_message_send(params, context)

    async def on_cancel_task(self, params: CancelTaskRequest, context: ServerCallContext) -> Task | None:
        if self._tasks.sender_of(params.id):
            raise TaskNotCancelableError(
                "This task has a signed sender, and anyone could send a cancellation."
            )
        return await super().on_cancel_task(params, context)

    def _claim(self, task_id: str, message: Any) -> None:
        """This runs before the skill, so that no cancellation comes between a charge and its order."""
        guard = self._guard
        request = authenticate(message, skill=SKILL, audience=guard.key.did, now=guard.clock())
        if guard.ledger.is_used(request.sender, request.nonce):
            raise Blocked(*REPLAYED)
        self._tasks.claim(task_id, request.sender)
        if self._tasks.sender_of(task_id) != request.sender:
            raise Blocked("AGENT_NOT_ADMITTED", "Another agent signed this message.")


def _read(body: bytes) -> Any:
    """NaN and Infinity pass, so that the guard is the one to refuse such an amount, and records it."""
    try:
        return from_json(without_bom(body), allow_inf_nan=True)
    except ValueError:
        raise JSONParseError from None


@asynccontextmanager
async def purchasing_app(
    guard: Guard, card: AgentCard, tasks_path: Path, owner_token: str
) -> AsyncIterator[Starlette]:
    tasks = UnlistedTasks(tasks_path)
    handler = OwnTasksOnly(guard, tasks, card)
    [rpc] = create_jsonrpc_routes(handler, "/", WithMessageAsSent(), enable_v0_3_compat=True)

    async def answer(request: Request, call: Json) -> Response:
        setattr(request.state, AS_SENT, dig(call, "params", "message"))
        return await rpc.endpoint(request)

    async def audit(_: Request) -> Response:
        return data(guard.ledger.trail())

    routes = [
        Route("/", json_rpc_endpoint(_read, answer), methods=["POST"]),
        Route("/audit", owner_only(owner_token, audit)),
    ]
    try:
        yield application([*create_agent_card_routes(card), *routes])
    finally:
        await handler.aclose()
        tasks.close()
