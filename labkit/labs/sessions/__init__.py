"""2.4: a task is what the caller sees, a session is what the model sees, and both are rows on disk.

memory, crashes: the questions
exercises: the two checks
"""

from labkit.course import Lab
from labkit.course.probes import AGENT_ALONE
from labkit.labs.sessions import crashes, exercises, memory

LAB = Lab(
    id="2.4",
    title="Sessions",
    minutes=35,
    questions=[*memory.QUESTIONS, *crashes.QUESTIONS],
    exercises=[exercises.ONE_SESSION_EACH, exercises.SERVICES_RESTARTED],
    stack=AGENT_ALONE,
)
