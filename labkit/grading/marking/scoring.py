"""Turns findings into marks. `Row.weigh` then gives them their points, so a new rubric needs no rerun."""

from collections.abc import Mapping
from typing import Any

from labkit.course.lab import Lab
from labkit.course.questions import Question, Sentence
from labkit.errors import LabError
from labkit.grading.intake.work import LabWork
from labkit.grading.marking.findings import ExerciseResult, Findings
from labkit.grading.marks import ExerciseMark, PredictionMark
from labkit.grading.text import readable


def points(lab: Lab, findings: Findings) -> float:
    marks = exercise_marks(lab, findings, {})
    return sum(item.points * mark.share for item, mark in zip(lab.exercises, marks, strict=True))


def exercise_marks(lab: Lab, findings: Findings, unexplained: Mapping[str, str]) -> list[ExerciseMark]:
    marks = []
    for exercise in lab.exercises:
        name = exercise.id
        outcome, lost = findings.outcomes.get(name, ExerciseResult()), name not in findings.passed
        faults = findings.faults if lost and name in findings.outcomes else []
        marks.append(
            ExerciseMark(
                id=name, title=exercise.title, score=0, max_score=0, attempted=name in findings.outcomes,
                passed=outcome.passed, failure=outcome.failure, identity=outcome.identity,
                credit=outcome.credit, credit_note=outcome.credit_note, digest=findings.digests.get(name, ""),
                doubts=list(filter(None, [outcome.doubt, *faults, unexplained.get(name)])),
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
    lab: Lab, answers: Mapping[str, Any], observed: Mapping[str, Any]
) -> list[PredictionMark]:
    marks = []
    for question in lab.questions:
        mark = PredictionMark(
            id=question.id,
            prompt=question.prompt,
            score=0,
            max_score=0,
            free_text=isinstance(question, Sentence),
        )
        if question.id in answers:
            _compare(mark, question, answers[question.id], observed)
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
