"""The log specialist as an A2A agent of its own, with its own process, tasks and bounds."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from stack.agent.app import open_dependencies, serve_a2a
from stack.agent.card import specialist_card
from stack.agent.meter import InvocationMeter
from stack.agent.parts import ApprovalDecision, text_of
from stack.agent.record import TaskRecord
from stack.agent.settings import SPECIALIST_DATABASE
from stack.agent.specialist import analyse
from stack.support.service import Context, Controls


@asynccontextmanager
async def serve(context: Context) -> AsyncIterator[Controls]:
    async with open_dependencies(context, SPECIALIST_DATABASE) as deps:

        async def work(record: TaskRecord, _: ApprovalDecision | None) -> None:
            meter = InvocationMeter(deps.model, deps.settings, record)
            result = await analyse(deps.reads, text_of(record.task.history[0]), meter)
            record.complete(result["answer"], {})

        async with serve_a2a(context, deps, specialist_card, work):
            yield {}
