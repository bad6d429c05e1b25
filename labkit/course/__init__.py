"""What a lab is made of. A lab's module imports everything it needs from here."""

from labkit.course.exercises import Exercise
from labkit.course.lab import Lab
from labkit.course.questions import Choice, Fields, Number, Option, Order, Other, Question, Sentence, Several
from labkit.course.trial import AnswerRaised, Trial

__all__ = [
    "AnswerRaised", "Choice", "Exercise", "Fields", "Lab", "Number", "Option", "Order", "Other",
    "Question", "Sentence", "Several", "Trial",
]  # fmt: skip
