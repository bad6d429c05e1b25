"""3.7: the agent that reads hostile text holds no write tool.

desk, link: the servers and the client that the notebook and the checks share
questions: the predictions
loop, hand_off, rules, cases: one exercise each
"""

from labkit.course import Lab
from labkit.labs.multi_agent import cases, desk, hand_off, loop, questions, rules

LAB = Lab(
    id="3.7",
    title="Multi-agent",
    minutes=50,
    questions=questions.QUESTIONS,
    exercises=[loop.LIMITED_AGENT, hand_off.HAND_OFF, rules.AGENT_RULES, cases.INJECTION_CASES],
    stack={
        "services": ("gateway", "tools", "model"),
        "config": desk.config_with(["true"]),
        "more_ports": [desk.CONTROLS_PORT],
    },
)
