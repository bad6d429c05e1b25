"""3.6: the protocol itself, from the card to a client, and the price of one more hop."""

from labkit.course import Lab
from labkit.labs.a2a import exercises, hop, states, versions

LAB = Lab(
    id="3.6",
    title="A2A",
    minutes=50,
    questions=[*states.QUESTIONS, *versions.QUESTIONS, *hop.QUESTIONS],
    exercises=[exercises.UPGRADE_REQUEST, exercises.ASK_AGENT],
    stack={"services": ["agent", "tools", "model"]},
)
