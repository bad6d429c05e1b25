"""6.7: what a new version must prove, how it gets traffic, and how to take it back.

questions: the predictions
gate_exercise, rollout_exercise, decision_exercise: the three checks
versions: what they share
"""

from labkit.course import Lab
from labkit.labs.promotion_and_rollback.decision_exercise import CANARY_DECISION
from labkit.labs.promotion_and_rollback.gate_exercise import RELEASE_GATE
from labkit.labs.promotion_and_rollback.questions import QUESTIONS
from labkit.labs.promotion_and_rollback.rollout_exercise import ROLLOUT_CONFIG
from labkit.labs.promotion_and_rollback.versions import STABLE_ONLY
from stack.launcher import IDENTITY_HEADER

LAB = Lab(
    id="6.7",
    title="Promotion and rollback",
    minutes=50,
    questions=QUESTIONS,
    exercises=[RELEASE_GATE, ROLLOUT_CONFIG, CANARY_DECISION],
    stack={
        "services": ["gateway", "agent", "tools", "model"],
        "config": STABLE_ONLY,
        "bare": True,  # The agents call their model and tools directly, so a config needs only A2A routes.
        "more_ports": [8083],
        "settings": {"AGENT_TRUSTED_IDENTITY_HEADER": IDENTITY_HEADER},
    },
)
