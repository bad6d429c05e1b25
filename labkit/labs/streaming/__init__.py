"""3.8: what a stream carries, what can go wrong with it, and what a client may believe.

arrivals, breaks: the questions
exercises: the two checks
"""

from labkit.course import Lab
from labkit.labs.streaming import arrivals, breaks, exercises

LAB = Lab(
    id="3.8",
    title="Streaming",
    minutes=40,
    questions=[*arrivals.QUESTIONS, *breaks.QUESTIONS],
    exercises=[exercises.STREAMING_GATEWAY, exercises.FOLD_STREAM],
    stack={"services": ["gateway", "agent", "tools", "model"]},
)
