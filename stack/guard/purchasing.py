"""The purchasing agent: its card, its one skill, and the executor that turns verdicts into task states."""

import secrets

from a2a.helpers import new_data_part, new_task
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.tasks import TaskUpdater
from a2a.types import AgentCard, Message, Part, TaskState
from a2a.utils.constants import TERMINAL_TASK_STATES
from google.protobuf.json_format import ParseDict

from stack.guard.envelope import EXTENSION
from stack.guard.receiver import Guard, GuardResult
from stack.guard.request import Request
from stack.guard.tasks import UnlistedTasks
from stack.support.json_input import Json

SKILL = "raise-purchase-order"
AS_SENT = "message_as_sent"


def agent_card(url: str, issuer_url: str, guard: Guard) -> AgentCard:
    extension = {
        "uri": EXTENSION,
        "description": "Each message carries an envelope that is signed for this audience and its parts.",
        "required": True,
        "params": {"audience": guard.key.did, "issuerUrl": issuer_url, "issuerDid": guard.issuer.did},
    }
    skill = {
        "id": SKILL,
        "name": "Raise a purchase order",
        "description": "Raises a made-up order for the amount and the merchant that the envelope names.",
        "tags": ["purchasing"],
    }
    card = {
        "name": "Purchasing agent",
        "description": "Orders spare parts and capacity during an incident, within each caller's mandate.",
        "version": "1.0.0",
        "supportedInterfaces": [
            {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": version}
            for version in ("1.0", "0.3")
        ],
        "capabilities": {"streaming": False, "extensions": [extension]},
        "defaultInputModes": ["text/plain", "application/json"],
        "defaultOutputModes": ["application/json"],
        "skills": [skill],
    }
    return ParseDict(card, AgentCard())


class PurchasingAgent(AgentExecutor):
    def __init__(self, guard: Guard, tasks: UnlistedTasks) -> None:
        @guard.skill(SKILL)
        def raise_purchase_order(request: Request) -> Json:
            return {"orderId": f"PO-{secrets.token_hex(6).upper()}", **request.summary}

        self._skill = raise_purchase_order
        self._tasks = tasks

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message and context.task_id and context.context_id
        if context.current_task and context.current_task.status.state in TERMINAL_TASK_STATES:
            return  # It was queued behind a message that ended the task, so no order could be reported.
        outcome = await self._skill(context.call_context.state[AS_SENT])
        if outcome.request:
            self._tasks.claim(context.task_id, outcome.request.sender)
        _keep_only_what_was_signed(context.message, outcome)
        if context.current_task is None:
            submitted = TaskState.TASK_STATE_SUBMITTED
            await event_queue.enqueue_event(
                new_task(context.task_id, context.context_id, submitted, history=[context.message])
            )

        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        verdict = outcome.verdict
        reply = task.new_agent_message([Part(text=verdict.detail)], {EXTENSION: verdict.metadata})
        reply.extensions.append(EXTENSION)
        if verdict.allowed:
            await task.add_artifact([new_data_part(outcome.result)], name="purchase-order")
            await task.complete(reply)
        else:
            await task.update_status(TaskState.Value(verdict.state), reply)

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.task_id and context.context_id
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def _keep_only_what_was_signed(message: Message, outcome: GuardResult) -> None:
    """The SDK stores the message in the task's history, and fails on values such as NaN if they stay."""
    message.ClearField("metadata")
    if outcome.request is None:
        del message.parts[:]
        message.parts.add(text="[not kept: the request was not authenticated]")
