"""3.6: the protocol itself, from the card to a client, and the price of one more hop.

states, versions, hop: the questions
upgrade_request, ask_agent: one exercise each
"""

from labkit.course import Lab
from labkit.labs.a2a import ask_agent, hop, states, upgrade_request, versions

LAB = Lab(
    id="3.6",
    title="A2A",
    minutes=50,
    questions=[*states.QUESTIONS, *versions.QUESTIONS, *hop.QUESTIONS],
    exercises=[upgrade_request.UPGRADE_REQUEST, ask_agent.ASK_AGENT],
    stack={"services": ["agent", "tools", "model"]},
)
