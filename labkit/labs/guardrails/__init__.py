"""4.5: what a guard webhook can see and change, and how to tell whether it is any good.

questions: the five predictions
webhook, patterns, masking: one exercise each
cases, scoreboard: the labelled lines, and a view of how a guard did on them
"""

from labkit.course import Lab
from labkit.labs.guardrails import masking, patterns, questions, webhook

LAB = Lab(
    id="4.5",
    title="Guardrails",
    minutes=50,
    questions=questions.QUESTIONS,
    exercises=[webhook.DESK_GUARD, patterns.SUSPECT_PATTERNS, masking.MASK_CHUNK],
    stack={"services": ["gateway", "agent", "tools", "model"], "more_ports": [9997, 9998, 9999]},
)
