"""The A2A operations. The SDK turns every binding and version into calls to these methods.

The SDK's own handler stores a task some time after the work reports a change. This one lets a write, its
audit row and the task's record of it share one transaction.
"""

import logging
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from typing import Any, NoReturn
from uuid import uuid4

from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import RequestHandler
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    ListTasksRequest,
    ListTasksResponse,
    Message,
    Role,
    SendMessageRequest,
    SubscribeToTaskRequest,
    Task,
    TaskState,
)
from a2a.utils import errors
from a2a.utils.constants import TERMINAL_TASK_STATES
from a2a.utils.proto_utils import validate_proto_required_fields
from a2a.utils.task import apply_history_length, validate_history_length, validate_page_size

from stack.agent import parts, tasks
from stack.agent.record import Event, TaskRecord
from stack.agent.runner import TaskRunner

logger = logging.getLogger(__name__)

MAX_CONTEXT_ID_CHARACTERS = 255


class A2AHandler(RequestHandler):
    def __init__(self, runner: TaskRunner) -> None:
        self._runner = runner

    async def on_message_send(self, params: SendMessageRequest, context: ServerCallContext) -> Task:
        with _checked_request(params):
            record = _retrying(lambda: self._accept(params, context))
            if not params.configuration.return_immediately:
                async with aclosing(record.events()) as events:
                    async for _ in events:
                        pass
            return apply_history_length(record.snapshot(), params.configuration)

    async def on_message_send_stream(
        self, params: SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        with _checked_request(params):
            record = _retrying(lambda: self._accept(params, context))
        async with aclosing(record.events()) as events:
            async for event in events:
                yield apply_history_length(event, params.configuration) if isinstance(event, Task) else event

    async def on_subscribe_to_task(
        self, params: SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        with _checked_request(params):
            record = self._record(params.id, context)
            if record.task.status.state in TERMINAL_TASK_STATES:
                raise errors.UnsupportedOperationError(f"{_state(record)}, so it has no more events. Get it.")
        async with aclosing(self._runner.follow(record)) as events:
            async for event in events:
                yield event

    async def on_get_task(self, params: GetTaskRequest, context: ServerCallContext) -> Task:
        with _checked_request(params):
            validate_history_length(params)
            return apply_history_length(self._record(params.id, context).snapshot(), params)

    async def on_list_tasks(self, params: ListTasksRequest, context: ServerCallContext) -> ListTasksResponse:
        with _checked_request(params):
            validate_history_length(params)
            if params.HasField("page_size"):
                validate_page_size(params.page_size)
            page = tasks.page(self._runner.db, context.user.user_name, params)
            for task in page.tasks:
                task.CopyFrom(apply_history_length(task, params))
            return page

    async def on_cancel_task(self, params: CancelTaskRequest, context: ServerCallContext) -> Task:
        with _checked_request(params):
            return _retrying(lambda: self._cancel(params.id, context)).snapshot()

    async def on_get_extended_agent_card(self, params: Any, context: ServerCallContext) -> NoReturn:
        raise errors.UnsupportedOperationError("This agent has no extended card.")

    async def _no_push_notifications(self, params: Any, context: ServerCallContext) -> NoReturn:
        raise errors.PushNotificationNotSupportedError

    on_create_task_push_notification_config = _no_push_notifications
    on_get_task_push_notification_config = _no_push_notifications
    on_list_task_push_notification_configs = _no_push_notifications
    on_delete_task_push_notification_config = _no_push_notifications

    def _record(self, task_id: str, context: ServerCallContext) -> TaskRecord:
        if not task_id:
            raise errors.InvalidParamsError("id is required.")
        return self._runner.find(context.user.user_name, task_id)

    def _cancel(self, task_id: str, context: ServerCallContext) -> TaskRecord:
        record = self._record(task_id, context)
        if record.task.status.state in TERMINAL_TASK_STATES:
            raise errors.TaskNotCancelableError(f"{_state(record)}, so it cannot be canceled.")
        self._runner.cancel(record)
        return record

    def _accept(self, request: SendMessageRequest, context: ServerCallContext) -> TaskRecord:
        """If two replies race for one paused task, only one `receive` is stored, and only its work starts."""
        _check(request)
        if self._runner.draining:
            raise errors.InternalError("The agent is shutting down. Send the message again when it is back.")
        message, decision = request.message, None
        if message.task_id:
            record = self._paused_record(message, context)
            decision = parts.read_decision(record.task.status.message, message)
            record.receive(message, TaskState.TASK_STATE_WORKING, self._runner.replica)
        else:
            record = self._new_record(message, context)
        self._runner.start(record, decision, context.state["headers"])
        return record

    def _new_record(self, message: Message, context: ServerCallContext) -> TaskRecord:
        if parts.confirmation_replies(message):
            raise errors.InvalidParamsError("A reply to a confirmation needs the paused task's taskId.")
        if not all(part.HasField("text") for part in message.parts):
            raise errors.ContentTypeNotSupportedError("This agent starts a task from text parts only.")
        if not parts.text_of(message).strip():
            raise errors.InvalidParamsError("The message has no text.")
        task = Task(id=str(uuid4()), context_id=message.context_id or str(uuid4()))
        record = self._runner.new_record(context.user.user_name, task)
        record.receive(message, TaskState.TASK_STATE_SUBMITTED, self._runner.replica)
        return record

    def _paused_record(self, message: Message, context: ServerCallContext) -> TaskRecord:
        record = self._record(message.task_id, context)
        if message.context_id not in ("", record.task.context_id):
            raise errors.InvalidParamsError("contextId is not that of the task that taskId names.")
        if record.task.status.state != TaskState.TASK_STATE_INPUT_REQUIRED:
            raise errors.UnsupportedOperationError(
                f"{_state(record)}, so it takes no message. Leave out taskId to start another in its context."
            )
        return record


def _retrying(step: Callable[[], TaskRecord]) -> TaskRecord:
    """If another replica changed the task first, read it again and decide again."""
    while True:
        with suppress(tasks.Conflict):
            return step()


def _check(request: SendMessageRequest) -> None:
    message = request.message
    validate_history_length(request.configuration)
    if request.configuration.HasField("task_push_notification_config"):
        raise errors.PushNotificationNotSupportedError
    if message.role != Role.ROLE_USER:
        raise errors.InvalidParamsError("A caller's message must have the user role.")
    if len(message.context_id) > MAX_CONTEXT_ID_CHARACTERS:
        raise errors.InvalidParamsError(f"contextId is longer than {MAX_CONTEXT_ID_CHARACTERS} characters.")
    for part in message.parts:
        if part.WhichOneof("content") is None:
            raise errors.InvalidParamsError("A part has no content.")
        accepted = "application/json" if part.HasField("data") else "text/plain"
        if part.media_type.partition(";")[0].strip().lower() not in ("", accepted):
            raise errors.ContentTypeNotSupportedError("This agent reads text/plain only.")


def _state(record: TaskRecord) -> str:
    return f"The task is {TaskState.Name(record.task.status.state).removeprefix('TASK_STATE_').lower()}"


@contextmanager
def _checked_request(params: Any) -> Iterator[None]:
    """Check required fields, and hide the exception text that the SDK would send to the caller."""
    try:
        validate_proto_required_fields(params)
        yield
    except errors.A2AError:
        raise
    except Exception:
        logger.exception("A request failed")
        raise errors.InternalError from None
