"""3.3: an MCP server of the learner's own, behind the gateway.

questions: what the SDK, the gateway and the agent do with the notebook's small servers
rota: the three checks of the learner's server
schemas: reads a tool's schema
gateway: the check of the config that federates it
"""

from labkit.course import Lab
from labkit.labs.mcp_server import gateway, questions, rota

LAB = Lab(
    id="3.3",
    title="MCP",
    minutes=50,
    questions=questions.QUESTIONS,
    exercises=[rota.FIRST_ROTA, rota.STURDY_ROTA, rota.WRITABLE_ROTA, gateway.ROTA_GATEWAY],
    # Cells start the agent when they need it. Each server has its own port, so cells can run in any order.
    stack={"services": ("gateway", "tools", "model"), "more_ports": [9990, 9991, 9992, 9993, 9994, 9999]},
)
