"""How a prediction or an exercise turned out, in words that are the same on every run."""

from typing import Any

from labkit.course.questions import Question


def prediction_outcome(question: Question, answer: Any, truth: Any) -> str:
    if question.matches(answer, truth):
        return f"Predicted and observed:\n{question.describe(answer)}"
    return f"Predicted:\n{question.describe(answer)}\nbut observed:\n{question.describe(truth)}"


def exercise_outcome(passed: bool) -> str:
    return "Passed" if passed else "Not passed"
