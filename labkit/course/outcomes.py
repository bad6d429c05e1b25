"""How a prediction or an exercise turned out, in words that are the same on every run."""

from typing import Any

from labkit.course.exercises import Exercise
from labkit.course.questions import Question


def prediction_outcome(question: Question, answer: Any, truth: Any) -> str:
    if question.matches(answer, truth):
        return f"Predicted and observed:\n{question.describe(answer)}"
    return f"Predicted:\n{question.describe(answer)}\nbut observed:\n{question.describe(truth)}"


def passed_heading(exercise: Exercise) -> str:
    """The grader finds a pass in a saved notebook by this line, so it is part of the stored format."""
    return f"✓ Passed: {exercise.title}"


def share_of_points(share: float) -> str:
    return f"{share * 100:.3g}% of its points"


def exercise_outcome(passed: bool) -> str:
    return "Passed" if passed else "Not passed"
