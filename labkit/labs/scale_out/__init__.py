"""6.9: two replicas need one store, and code that is right whenever the other replica acts.

questions: the predictions
deployment: the check of the settings and the route
database, client: a database server that can stop a replica between two statements, and its client
claims, endings, schedules: the checks of the code that uses that database
"""

from labkit.course import Lab
from labkit.course.probes import AGENT_ALONE
from labkit.labs.scale_out import claims, deployment, endings, questions

LAB = Lab(
    id="6.9",
    title="Scale out",
    minutes=50,
    questions=questions.QUESTIONS,
    exercises=[deployment.TWO_REPLICAS, claims.APPROVAL_DESK, endings.FINISH_TASK, endings.RECOVER_TASKS],
    stack={
        "services": ("gateway", "agent", "replica", "tools", "model"),
        "settings": AGENT_ALONE["settings"],
        "bare": True,
        "more_ports": [9998, 9999],
    },
)
