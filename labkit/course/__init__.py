"""What a lab is made of. A lab's module imports everything it needs from here."""

from labkit.course.exercises import AnswerRaised, Exercise, Trial
from labkit.course.lab import Lab
from labkit.course.questions import Choice, Fields, Number, Option, Order, Question, Sentence, Several

__all__ = [
    "AnswerRaised", "Choice", "Exercise", "Fields", "Lab", "Number", "Option", "Order", "Question",
    "Sentence", "Several", "Trial",
]  # fmt: skip
