"""5.2: allowlists, federation and failure modes on the MCP listener.

allowlist, federation, failures: the questions
exercises: the two checks
"""

from labkit.course import Lab
from labkit.labs.mcp_gateway import allowlist, exercises, failures, federation

LAB = Lab(
    id="5.2",
    title="The MCP gateway",
    minutes=40,
    questions=[*allowlist.QUESTIONS, *federation.QUESTIONS, *failures.QUESTIONS],
    exercises=[exercises.CONTRACTOR_TOOLS, exercises.DESK_TOOLS],
    stack={"services": ("gateway", "tools", "changes", "model")},  # Cells start the agent when they need it.
)
