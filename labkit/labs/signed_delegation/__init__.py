"""Lab 9.2. Its modules import the guard's library only when they use it, to keep the lab list quick."""

from labkit.course import Lab
from labkit.labs.signed_delegation.policy_exercise import SPENDING_POLICY
from labkit.labs.signed_delegation.questions import QUESTIONS
from labkit.labs.signed_delegation.verifier_exercise import VERIFY_ORDER

LAB = Lab(
    id="9.2",
    title="Signed delegation",
    minutes=45,
    questions=QUESTIONS,
    exercises=[SPENDING_POLICY, VERIFY_ORDER],
    stack={"services": ["guard"]},
)
