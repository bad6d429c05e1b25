"""4.4: what an evaluation measures, and what a green one leaves unknown.

questions: the predictions
exercises: the two checks
"""

from labkit.course import Lab
from labkit.labs.evaluations import exercises, questions

LAB = Lab(
    id="4.4",
    title="Evaluations",
    minutes=40,
    questions=questions.QUESTIONS,
    exercises=[exercises.TRAJECTORY_OK, exercises.REGRESSION_CASE],
    stack={"services": ["gateway", "agent", "tools", "model"], "settings": {"AGENT_A2A_STREAMING": True}},
)
