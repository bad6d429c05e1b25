"""The agent service. It contacts nothing at startup, so it starts whatever else is down."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from stack.agent.app import serve_a2a
from stack.agent.card import agent_card
from stack.agent.loop import Agent
from stack.agent.model import connect_model
from stack.agent.reads import connect_reads
from stack.agent.runner import Runner
from stack.agent.settings import read_settings
from stack.agent.specialist import connect_specialist
from stack.support.service import Context, Controls
from stack.support.tracing import tracing
from stack.world.database import DATABASE, open_database


@asynccontextmanager
async def serve(context: Context) -> AsyncIterator[Controls]:
    settings = read_settings(context.settings)
    with open_database(context.state / DATABASE) as db, tracing(context) as tracer:
        async with (
            connect_model(settings, tracer) as model,
            connect_reads(settings, tracer) as reads,
            connect_specialist(settings, reads) as specialist,
        ):
            agent = Agent(settings, model, reads, specialist, tracer)
            async with serve_a2a(
                context, settings, agent_card, Runner(db, context.clock, tracer, agent.work)
            ):
                yield {}
