"""2.4: a task is what the caller sees, a session is what the model sees, and both are rows on disk."""

from labkit.course import Lab
from labkit.labs.sessions import crashes, exercises, memory
from labkit.wire import desk

LAB = Lab(
    id="2.4",
    title="Sessions",
    minutes=35,
    questions=[*memory.QUESTIONS, *crashes.QUESTIONS],
    exercises=[exercises.ONE_SESSION_EACH, exercises.SERVICES_RESTARTED],
    stack={"services": desk.SERVICES, "settings": desk.NAMED_CALLERS},
)
