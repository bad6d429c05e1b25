"""5.5: prompt guards, tokens, and the chain from a caller's token to the audit log.

guards, callers, identity: the questions
roles, front_door, tokens: two exercises, and the names that both try
"""

from labkit.course import Lab
from labkit.labs.gateway_security import callers, front_door, guards, identity, roles

LAB = Lab(
    id="5.5",
    title="Gateway security",
    minutes=55,
    questions=[*guards.QUESTIONS, *callers.QUESTIONS, *identity.QUESTIONS],
    exercises=[roles.TOOLS_BY_ROLE, front_door.FRONT_DOOR],
    stack={"services": ("gateway", "agent", "tools", "model"), "profile": "secured"},
)
