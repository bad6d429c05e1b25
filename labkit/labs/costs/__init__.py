"""7.3: how an agent's cost grows, and which limit stops which runaway."""

from labkit.course import Lab
from labkit.labs.costs import exercises, growth, limits

LAB = Lab(
    id="7.3",
    title="Costs",
    minutes=40,
    questions=[*growth.QUESTIONS, *limits.QUESTIONS],
    exercises=[exercises.WORST_CASE, exercises.SPENDING_LIMITS],
    stack={"services": ["gateway", "agent", "tools", "model"]},
)
