"""7.3: how an agent's cost grows, and which limit stops which runaway.

growth, limits, plot: the questions, and a plot for one reveal
exercises: the two checks
"""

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
