"""The log specialist as an A2A agent of its own, with its own process, tasks and bounds."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from stack.agent.app import serve_a2a
from stack.agent.card import specialist_card
from stack.agent.meter import Meter
from stack.agent.model import connect_model
from stack.agent.parts import Decision, text_of
from stack.agent.reads import connect_reads
from stack.agent.record import TaskRecord
from stack.agent.runner import Runner
from stack.agent.settings import read_settings
from stack.agent.specialist import analyse
from stack.support.service import Context, Controls
from stack.support.tracing import tracing
from stack.world.database import open_database

# Not the agent's file: at startup each would take the other's running tasks for ones that a crash left.
DATABASE = "specialist.db"


@asynccontextmanager
async def serve(context: Context) -> AsyncIterator[Controls]:
    settings = read_settings(context.settings)
    with open_database(context.state / DATABASE) as db, tracing(context) as tracer:
        async with (
            connect_model(settings, tracer) as model,
            connect_reads(settings, tracer) as reads,
        ):

            async def work(record: TaskRecord, _: Decision | None) -> None:
                result = await analyse(reads, text_of(record.task.history[0]), Meter(model, settings, record))
                record.complete(result["answer"], {})

            async with serve_a2a(context, settings, specialist_card, Runner(db, context.clock, tracer, work)):
                yield {}
