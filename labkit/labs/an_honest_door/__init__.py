from labkit.course.lab import Lab
from labkit.labs.an_honest_door.exercises import EXERCISES, gateway_in_front_of
from labkit.labs.an_honest_door.questions import QUESTIONS

LAB = Lab(
    id="9.3",
    title="An honest door",
    minutes=30,
    questions=QUESTIONS,
    exercises=EXERCISES,
    stack={"services": ["gateway", "door"], "config": gateway_in_front_of("localhost:8093")},
)
