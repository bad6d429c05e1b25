"""9.4: inherit a deployment with faults in it, find them from the evidence, and repair it.

workbench, questions: what the notebook calls and asks
identity, team, faults: what a name and a shift decide
answer, exercise, credit: the deployment that is handed in, its check, and what a partial repair earns
shift, client: the order of the scenarios, and the client that they use
callers, access, upstreams, audit: the scenarios
night: those that the night shift adds
"""

from labkit.course import Lab
from labkit.labs.capstone.exercise import REPAIRED_DEPLOYMENT, SERVICES
from labkit.labs.capstone.questions import QUESTIONS
from labkit.labs.capstone.workbench import brief, deploy, inherit, run_a_shift, team_of, told

__all__ = ["LAB", "brief", "deploy", "inherit", "run_a_shift", "team_of", "told"]

LAB = Lab(
    id="9.4",
    title="Capstone",
    minutes=60,
    questions=QUESTIONS,
    exercises=[REPAIRED_DEPLOYMENT],
    stack={"services": SERVICES, "profile": "secured"},
)
