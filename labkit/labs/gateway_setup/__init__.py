"""5.1: what a gateway sees, how it fails, and the ways around it.

listeners, outages, reach, reloading: the questions
exercises, sockets: the two checks, and the listening sockets that one cell reads
"""

from labkit.course import Lab
from labkit.labs.gateway_setup import exercises, listeners, outages, reach, reloading

LAB = Lab(
    id="5.1",
    title="Gateway setup",
    minutes=40,
    questions=[
        *listeners.QUESTIONS,
        *outages.QUESTIONS,
        reach.NO_ROUTES,
        reach.EXPOSURE,
        reloading.TYPO,
        reach.BEHIND_A_GATEWAY,
    ],
    exercises=[exercises.WHAT_IS_DOWN, exercises.FIRST_CONFIG],
    # The agent still retries a model that is down, but nobody waits for it.
    stack={"services": exercises.SERVICES, "settings": exercises.NO_BACKOFF},
)
