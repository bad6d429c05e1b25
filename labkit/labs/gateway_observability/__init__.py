"""5.6: what logs, counters and traces can prove, and what they miss.

refusal, limits: the questions
exercises, failure_log: the checks of two functions, and of a config
"""

from labkit.course import Lab
from labkit.labs.gateway_observability import exercises, failure_log, limits, refusal

LAB = Lab(
    id="5.6",
    title="Gateway observability",
    minutes=40,
    questions=[*refusal.QUESTIONS, *limits.QUESTIONS],
    exercises=[exercises.WHO_REFUSED, exercises.REFUSALS_BETWEEN, failure_log.FAILURE_LOG],
    stack={"services": ("gateway", "agent", "tools", "model")},
)
