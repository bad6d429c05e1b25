"""9.2: signed orders. The guard's library is slow to import, so it is imported only where it is used.

questions: the predictions
policy_exercise, verifier_exercise: one exercise each
"""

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
