"""5.4: which model answers, what it may cost, and how often a call is tried.

names, canary, buckets, retries: the questions
exercises: the three checks
"""

from labkit.course import Lab
from labkit.labs.model_gateway import buckets, canary, exercises, names, retries

LAB = Lab(
    id="5.4",
    title="The model gateway",
    minutes=50,
    questions=[*names.QUESTIONS, canary.PATTERN, *buckets.QUESTIONS, *retries.QUESTIONS],
    exercises=[exercises.MODEL_MENU, exercises.TOKEN_ALLOWANCE, exercises.RETRY_PLAN],
    stack={"services": exercises.SERVICES},  # A cell starts the agent when it needs it.
)
