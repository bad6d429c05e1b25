"""5.3: what a gateway does for an A2A agent, and what it leaves to the agent.

discovery, browsers, tasks, bounds, hops: the questions, in the order of the notebook
exercises, set_bounds: the checks
"""

from labkit.course import Lab
from labkit.labs.a2a_gateway import bounds, browsers, discovery, exercises, hops, set_bounds, tasks

LAB = Lab(
    id="5.3",
    title="The A2A gateway",
    minutes=70,
    questions=[
        *discovery.QUESTIONS,
        *browsers.QUESTIONS,
        *tasks.QUESTIONS,
        *bounds.QUESTIONS,
        *hops.QUESTIONS,
    ],
    exercises=[
        exercises.GOVERNED_ADDRESS,
        exercises.CORS_POLICY,
        exercises.CORS_TEST,
        set_bounds.DESK_BOUNDS,
    ],
    # A running task must outlast a gateway restart, however slow the machine.
    stack={"settings": {"AGENT_MAX_RETRIES": 10}},
)
