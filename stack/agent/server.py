"""The agent service. It puts the agent loop behind A2A."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from stack.agent.app import open_dependencies, serve_a2a
from stack.agent.card import agent_card
from stack.agent.loop import Agent
from stack.agent.specialist import connect_specialist
from stack.protocols import guard_webhook
from stack.support.service import Context, Controls


@asynccontextmanager
async def serve(context: Context) -> AsyncIterator[Controls]:
    async with (
        open_dependencies(context) as deps,
        connect_specialist(deps.settings, deps.reads) as specialist,
    ):
        agent = Agent(deps.settings, deps.model, deps.reads, specialist, deps.tracer)
        # The course's gateway config calls a guard webhook on the agent's port.
        async with serve_a2a(context, deps, agent_card, agent.work, guard_webhook.ROUTES):
            yield {}
