"""9.3: an agent card that promises only what the endpoint does, and whose signature survives a gateway.

questions: the predictions
card_exercise, signing_exercise: one exercise each
"""

from labkit.course.lab import Lab
from labkit.labs.an_honest_door.card_exercise import HONEST_CARD
from labkit.labs.an_honest_door.questions import QUESTIONS
from labkit.labs.an_honest_door.signing_exercise import CARD_TO_SIGN, gateway_in_front_of

LAB = Lab(
    id="9.3",
    title="An honest door",
    minutes=30,
    questions=QUESTIONS,
    exercises=[HONEST_CARD, CARD_TO_SIGN],
    stack={"services": ["gateway", "door"], "config": gateway_in_front_of("localhost:8093")},
)
