"""Runs each task's work in the background, so that it goes on if the caller disconnects."""

import asyncio
import logging
import sqlite3
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from a2a.types import Task, TaskState
from opentelemetry.trace import SpanKind, StatusCode, Tracer
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from stack.agent import tasks
from stack.agent.failures import TaskFailure, interrupted
from stack.agent.parts import ApprovalDecision
from stack.agent.record import ENDED_OR_PAUSED, TaskRecord
from stack.support.service import Clock

logger = logging.getLogger(__name__)

# Runs a task until it completes or pauses, or raises TaskFailure.
Work = Callable[[TaskRecord, ApprovalDecision | None], Awaitable[None]]


@dataclass
class _RunningTask:
    record: TaskRecord
    job: asyncio.Task[None]


class TaskRunner:
    def __init__(self, db: sqlite3.Connection, clock: Clock, tracer: Tracer, work: Work) -> None:
        self.db = db
        self.draining = False
        self._clock = clock
        self._tracer = tracer
        self._work = work
        self._runs: dict[str, _RunningTask] = {}
        self._jobs: set[asyncio.Task[None]] = set()  # A cancelled job stays here until it has cleaned up.

    def recover(self) -> None:
        """Fail the tasks that a crash left running. A paused task needs nothing: all of it is on disk."""
        for owner, task in tasks.in_progress(self.db):
            self.record(owner, task).fail(interrupted("a crash of the agent"))

    def record(self, owner: str, task: Task) -> TaskRecord:
        return TaskRecord(self.db, self._clock, owner, task)

    def find(self, owner: str, task_id: str) -> TaskRecord:
        task = tasks.load(self.db, owner, task_id)
        if run := self._runs.get(task_id):
            return run.record
        record = self.record(owner, task)
        if task.status.state not in ENDED_OR_PAUSED:  # Its end could not be stored at the time.
            record.fail(interrupted("a fault in the agent's database"))
        return record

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
                if not isinstance(error, TaskFailure):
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
    except sqlite3.Error:
        logger.exception("Could not store the failure of task %s", record.task.id)
        record.end_streams()
