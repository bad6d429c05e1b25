"""Turns findings into marks. Nothing here runs a notebook, so a new rubric needs no rerun."""

from collections.abc import Mapping
from typing import Any

from labkit.course.lab import Lab
from labkit.course.questions import Question, Sentence
from labkit.errors import LabError
from labkit.grading.intake.work import LabWork
from labkit.grading.marking.findings import ExerciseResult, Findings
from labkit.grading.results import ExerciseMark, PredictionMark
from labkit.grading.rubric import Rubric
from labkit.grading.text import readable


def points(lab: Lab, findings: Findings) -> int:
    return sum(item.points for item in lab.exercises if item.id in findings.passed)


def exercise_marks(lab: Lab, findings: Findings, rubric: Rubric) -> list[ExerciseMark]:
    marks, worth = [], rubric.facts(lab).exercises
    for exercise in lab.exercises:
        outcome, most = findings.outcomes.get(exercise.id, ExerciseResult()), worth[exercise.id]
        marks.append(
            ExerciseMark(
                id=exercise.id, title=exercise.title, score=most if outcome.passed else 0, max_score=most,
                attempted=exercise.id in findings.outcomes, passed=outcome.passed, failure=outcome.failure,
                identity=outcome.identity,
            )
        )  # fmt: skip
    return marks


def predictions_made(lab: Lab, work: LabWork) -> tuple[dict[str, Any], list[str]]:
    """Each question's answer, and a note for each invalid one. A locked answer wins over a typed one."""
    answers, notes = {}, []
    for question in lab.questions:
        locked = work.locked.get(question.id)
        if (raw := locked.answer if locked else work.typed.get(question.id)) is None:
            continue
        try:
            answers[question.id] = question.parse(raw)
        except LabError as error:
            if locked:  # The widget of an older edition offered it, so it was made.
                answers[question.id] = _NoLongerOffered(str(raw)[:200])
            else:
                notes.append(readable(str(error)))
    return answers, notes


def prediction_marks(
    lab: Lab, answers: Mapping[str, Any], observed: Mapping[str, Any], rubric: Rubric
) -> list[PredictionMark]:
    facts, marks = rubric.facts(lab), []
    for question in lab.questions:
        mark = PredictionMark(
            id=question.id,
            prompt=question.prompt,
            score=0,
            max_score=facts.questions[question.id],
            free_text=isinstance(question, Sentence),
        )
        if question.id in answers:
            _compare(mark, question, answers[question.id], observed)
            mark.score = mark.earned(facts.predictions)
        marks.append(mark)
    return marks


class _NoLongerOffered(str):
    pass


def _compare(mark: PredictionMark, question: Question, answer: Any, observed: Mapping[str, Any]) -> None:
    offered = not isinstance(answer, _NoLongerOffered)
    mark.answer = answer if offered and not mark.free_text else None
    mark.said = readable(question.describe(answer) if offered else f"{answer} (from another edition)")
    if question.id in observed and not mark.free_text:
        truth = observed[question.id]
        mark.observed = question.describe(truth)
        mark.right = offered and question.matches(answer, truth)
        mark.misconceptions = question.misconceptions(answer, truth) if offered else []
