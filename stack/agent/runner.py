"""Runs each task's work in the background, so that it goes on if the caller disconnects.

A task runs in one replica. The others read it from the store, and change it only to cancel it.
"""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass

from a2a.types import Task, TaskState
from a2a.utils.errors import TaskNotFoundError
from opentelemetry.trace import SpanKind, StatusCode, Tracer
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from stack.agent import tasks
from stack.agent.failures import TaskFailure, interrupted
from stack.agent.parts import ApprovalDecision
from stack.agent.record import ENDED_OR_PAUSED, Event, TaskRecord
from stack.support.service import Clock

logger = logging.getLogger(__name__)

POLL_S = 0.1  # How often a replica looks for what the others have stored.

# Runs a task until it completes or pauses, or raises TaskFailure.
Work = Callable[[TaskRecord, ApprovalDecision | None], Awaitable[None]]


@dataclass
class _RunningTask:
    record: TaskRecord
    job: asyncio.Task[None]


class TaskRunner:
    def __init__(
        self, db: sqlite3.Connection, replica: str, clock: Clock, tracer: Tracer, work: Work
    ) -> None:
        self.db = db
        self.replica = replica
        self.draining = False
        self._clock = clock
        self._tracer = tracer
        self._work = work
        self._runs: dict[str, _RunningTask] = {}
        self._jobs: set[asyncio.Task[None]] = set()  # A cancelled job stays here until it has cleaned up.
        self._followed: set[TaskRecord] = set()  # Other replicas' tasks that have a subscriber here.

    def recover(self) -> None:
        """Fail the tasks that this replica left running. A paused task needs nothing: it is all on disk."""
        for stored in tasks.in_progress(self.db):
            if stored.belongs_to(self.replica):
                _fail(self._record_of(stored), interrupted("a crash of the agent"))

    def new_record(self, owner: str, task: Task) -> TaskRecord:
        return TaskRecord(self.db, self._clock, owner, task, stored="")

    def find(self, owner: str, task_id: str) -> TaskRecord:
        if (stored := tasks.load(self.db, owner, task_id)) is None:
            raise TaskNotFoundError
        if run := self._runs.get(task_id):
            self._stop_if_canceled(run)
            return run.record
        record = self._record_of(stored)
        if record.task.status.state not in ENDED_OR_PAUSED and stored.belongs_to(self.replica):
            try:  # It is not running, so its end could not be stored at the time.
                record.fail(interrupted("a fault in the agent's database"))
            except tasks.Conflict:
                record.refresh()
        return record

    async def follow(self, record: TaskRecord) -> AsyncGenerator[Event]:
        """A task's events, wherever it runs."""
        if record.task.id not in self._runs:
            self._followed.add(record)
        try:
            async with aclosing(record.events()) as events:
                async for event in events:
                    yield event
        finally:
            self._followed.discard(record)

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        """Keep up with the other replicas. SQLite announces no writes, so this polls."""
        watcher = asyncio.create_task(self._watch())
        try:
            yield
        finally:
            watcher.cancel()
            for record in self._followed:
                record.hang_up()

    def start(
        self, record: TaskRecord, decision: ApprovalDecision | None, headers: Mapping[str, str]
    ) -> None:
        job = asyncio.create_task(self._run(record, decision, headers))
        self._runs[record.task.id] = _RunningTask(record, job)
        self._jobs.add(job)
        job.add_done_callback(self._jobs.discard)

    def cancel(self, record: TaskRecord) -> None:
        record.set_status(TaskState.TASK_STATE_CANCELED)
        if run := self._runs.pop(record.task.id, None):
            run.job.cancel()

    async def drain(self, timeout_s: float) -> None:
        self.draining = True
        if self._jobs:
            await asyncio.wait(self._jobs, timeout=timeout_s)
        while self._runs:
            _, run = self._runs.popitem()
            run.job.cancel()
            _fail(run.record, interrupted("a shutdown of the agent"))
        await asyncio.gather(*self._jobs, return_exceptions=True)

    def _record_of(self, stored: tasks.StoredTask) -> TaskRecord:
        return TaskRecord(self.db, self._clock, stored.owner, stored.parse(), stored.document)

    async def _watch(self) -> None:
        seen = None
        while True:
            await asyncio.sleep(POLL_S)
            try:
                # This number changes only when another process commits.
                if (version := self.db.execute("PRAGMA data_version").fetchone()) != seen:
                    for run in list(self._runs.values()):
                        self._stop_if_canceled(run)
                    seen = version
                for record in self._followed:
                    record.refresh()
            except sqlite3.Error:
                logger.exception("Could not read the store")

    def _stop_if_canceled(self, run: _RunningTask) -> None:
        run.record.refresh()
        if run.record.task.status.state == TaskState.TASK_STATE_CANCELED:
            del self._runs[run.record.task.id]
            run.job.cancel()

    async def _run(
        self, record: TaskRecord, decision: ApprovalDecision | None, headers: Mapping[str, str]
    ) -> None:
        caller = TraceContextTextMapPropagator().extract(headers)
        attributes = {"a2a.task.id": record.task.id, "gen_ai.conversation.id": record.task.context_id}
        with self._tracer.start_as_current_span("invoke_agent", caller, SpanKind.SERVER, attributes) as span:
            try:
                if decision is None:
                    record.set_status(TaskState.TASK_STATE_WORKING)
                await self._work(record, decision)
            except Exception as error:
                span.set_status(StatusCode.ERROR)
                if isinstance(error, tasks.Conflict):
                    error = interrupted("a change to its stored row")
                elif not isinstance(error, TaskFailure):
                    logger.exception("Task %s failed", record.task.id)
                    error = TaskFailure("The agent failed. The cause is in its log.", error="internal")
                if record.task.id in self._runs:  # Otherwise a cancel or the drain has ended it.
                    _fail(record, error)
            finally:
                self._runs.pop(record.task.id, None)
                span.set_attribute("a2a.task.state", TaskState.Name(record.task.status.state))


def _fail(record: TaskRecord, failure: TaskFailure) -> None:
    try:
        record.fail(failure)
    except tasks.Conflict:  # Another replica has canceled it, and that stands.
        record.refresh()
    except sqlite3.Error:
        logger.exception("Could not store the failure of task %s", record.task.id)
        record.end_streams()
