"""One task's changing state. Each change is stored before its event is sent.

Nothing here awaits. On one event loop that makes each change atomic: a cancel, a second approval or
a new subscriber comes wholly before it or wholly after it. Between replicas, the store decides: a change
that was made to an old version of the task is rolled back, with all that it wrote.
"""

import asyncio
import sqlite3
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from a2a.types import (
    Artifact,
    Message,
    Part,
    Role,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)
from a2a.utils.constants import INTERRUPTED_TASK_STATES, TERMINAL_TASK_STATES

from stack.agent import tasks
from stack.agent.failures import TaskFailure
from stack.agent.sessions import StoredSession
from stack.support.database import transaction
from stack.support.json_input import Json
from stack.support.service import Clock

Event = Task | TaskStatusUpdateEvent | TaskArtifactUpdateEvent
ENDED_OR_PAUSED = TERMINAL_TASK_STATES | INTERRUPTED_TASK_STATES
ANSWER = "answer"
PARTIAL = {"adk_partial": True}


class TaskRecord:
    def __init__(self, db: sqlite3.Connection, clock: Clock, owner: str, task: Task, stored: str) -> None:
        self.db = db
        self.clock = clock
        self.owner = owner
        self.task = task
        self.session = StoredSession(db, owner, task.context_id)
        self.invocation_id = str(uuid4())  # An invocation is the work that one incoming message starts.
        self._stored = stored  # The document that this replica last read or wrote.
        self._subscribers: list[asyncio.Queue[Event | None]] = []
        self._unannounced: list[Event] = []
        self._draft: list[str] = []
        self._history_json: list[str] = []

    @contextmanager
    def change(self) -> Iterator[None]:
        """One transaction for the task and whatever else the block writes. Blocks may nest.

        Raises `tasks.Conflict` if another replica changed the task first.
        """
        if self.db.in_transaction:
            yield
            return
        before = self.snapshot()
        try:
            with transaction(self.db):
                yield
                stored = tasks.save(self.db, self.owner, self.task, self._history_json, self._stored)
        except BaseException:
            self.task = before
            self._history_json.clear()
            self._unannounced.clear()
            raise
        self._stored = stored
        while self._unannounced:
            self._announce(self._unannounced.pop(0))

    def refresh(self) -> None:
        """Take over what another replica has stored, and tell this one's subscribers."""
        stored = tasks.load(self.db, self.owner, self.task.id)
        if stored is None or stored.document == self._stored:
            return
        before, self.task, self._stored = self.task, stored.parse(), stored.document
        self._history_json.clear()
        ids: dict[str, Any] = {"task_id": self.task.id, "context_id": self.task.context_id}
        for artifact in self.task.artifacts[len(before.artifacts) :]:
            self._announce(TaskArtifactUpdateEvent(artifact=artifact, last_chunk=True, **ids))
        if self.task.status != before.status:
            self._announce(TaskStatusUpdateEvent(status=self.task.status, metadata=self.task.metadata, **ids))

    def snapshot(self) -> Task:
        copy = Task()
        copy.CopyFrom(self.task)
        return copy

    def receive(self, message: Message, state: TaskState, replica: str) -> None:
        """Take a message, and with it the task: `replica` runs it until it ends or pauses."""
        with self.change():
            tasks.assign(self.db, self.task.id, replica)
            self.set_status(state)
            self.task.history.append(message)
            self.task.history[-1].MergeFrom(Message(task_id=self.task.id, context_id=self.task.context_id))

    def set_status(self, state: TaskState, parts: Sequence[Part] = (), metadata: Json | None = None) -> None:
        """The message of the status that this one replaces moves to the history."""
        if self.task.status.state in TERMINAL_TASK_STATES:
            raise RuntimeError(f"Task {self.task.id} has already ended.")
        ids = {"task_id": self.task.id, "context_id": self.task.context_id}
        status = TaskStatus(state=state)
        status.timestamp.FromMicroseconds(int(self.clock.now() * 1e6))
        if parts:
            metadata = {"adk_invocation_id": self.invocation_id, **(metadata or {})}
            status.message.CopyFrom(
                Message(message_id=str(uuid4()), role=Role.ROLE_AGENT, parts=parts, metadata=metadata, **ids)
            )
        with self.change():
            if self.task.status.HasField("message"):
                self.task.history.append(self.task.status.message)
            self.task.status.CopyFrom(status)
            self._unannounced.append(TaskStatusUpdateEvent(status=status, metadata=self.task.metadata, **ids))
        self._draft.clear()

    def draft(self, text: str) -> None:
        """Announce a piece of an answer that may never be finished. It is not stored."""
        self._announce(self._artifact_event(text, PARTIAL, append=bool(self._draft)))
        self._draft.append(text)

    def complete(self, answer: str, metadata: Json) -> None:
        with self.change():
            event = self._artifact_event(answer, metadata, last_chunk=True)
            self.task.artifacts.append(event.artifact)
            self._unannounced.append(event)
            self.set_status(TaskState.TASK_STATE_COMPLETED)

    def fail(self, failure: TaskFailure) -> None:
        self.set_status(TaskState.TASK_STATE_FAILED, [Part(text=str(failure))], failure.metadata)

    def end_streams(self) -> None:
        """End every stream. This is for a failure that could not be stored."""
        status = TaskStatus(state=TaskState.TASK_STATE_FAILED)
        self.task.status.CopyFrom(status)
        self._announce(
            TaskStatusUpdateEvent(task_id=self.task.id, context_id=self.task.context_id, status=status)
        )

    def hang_up(self) -> None:
        """Close every stream with no last event. The task goes on in another replica."""
        self._announce(None)

    async def events(self) -> AsyncGenerator[Event]:
        """The task as it stands, then each change until it ends or pauses."""
        queue: asyncio.Queue[Event | None] = asyncio.Queue()
        queue.put_nowait(self.snapshot())
        if self._draft:
            queue.put_nowait(self._artifact_event("".join(self._draft), PARTIAL))
        self._subscribers.append(queue)
        try:
            while (event := await queue.get()) is not None:
                yield event
                if not isinstance(event, TaskArtifactUpdateEvent) and event.status.state in ENDED_OR_PAUSED:
                    return
        finally:
            self._subscribers.remove(queue)

    def _announce(self, event: Event | None) -> None:
        for queue in self._subscribers:
            queue.put_nowait(event)

    def _artifact_event(
        self, text: str, metadata: Json, *, append: bool = False, last_chunk: bool = False
    ) -> TaskArtifactUpdateEvent:
        return TaskArtifactUpdateEvent(
            task_id=self.task.id,
            context_id=self.task.context_id,
            artifact=Artifact(artifact_id=ANSWER, name=ANSWER, parts=[Part(text=text)], metadata=metadata),
            append=append,
            last_chunk=last_chunk,
        )
