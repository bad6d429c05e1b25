"""An agent that sends its events in the order and shapes of google-adk 2.17's `to_a2a`."""

from a2a.helpers import new_task_from_user_message
from a2a.server.tasks import TaskUpdater
from a2a.types import Part, TaskState
from google.protobuf.json_format import ParseDict

from labkit.wire.a2a import CONFIRMATION
from tests.labkit.probe.others import Greeter

CALL = {"id": "call-1", "name": "refund_order", "args": {"order_id": "A-1"}}
QUESTION = {"id": "question-1", "name": CONFIRMATION, "args": {"originalFunctionCall": CALL}}
THOUGHT = {"text": "Let me think.", "metadata": {"adk_thought": True}}


class Orders(Greeter):
    async def execute(self, context, event_queue):
        task = TaskUpdater(event_queue, context.task_id, context.context_id)

        async def report(*parts):
            message = task.new_agent_message([ParseDict(part, Part()) for part in parts])
            await task.update_status(TaskState.TASK_STATE_WORKING, message)
            return message

        def result(**response):
            return {"data": {"id": CALL["id"], "name": CALL["name"], "response": response}}

        if context.current_task:
            await report(result(status="refunded"))
            answer = await report(THOUGHT, {"text": "Order A-1 is refunded."})
            await task.add_artifact(list(answer.parts))
            await task.complete()
        else:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
            await report({"data": CALL})
            question = await report({"data": QUESTION})
            await report(result(error="This tool call requires confirmation, please approve or reject."))
            await task.requires_input(question)
