"""A row as a list of named results in plain text, for the formats that want test cases."""

from dataclasses import dataclass

from labkit.grading.results import ExerciseMark, PredictionMark, Row

UNDER_REVIEW = "A person will look at this lab, so its mark may change."  # Students see only this.


@dataclass(frozen=True)
class Line:
    name: str
    score: float
    max_score: float
    passed: bool
    text: str


def lines_of(row: Row) -> list[Line]:
    if row.status in ("error", "missing"):
        return [Line(row.status, 0, row.max_score, False, "\n".join(row.notes))]
    lines = [Line(mark.id, mark.score, mark.max_score, mark.passed, _why(mark)) for mark in row.exercises]
    if counted := [mark for mark in row.predictions if mark.max_score]:
        short = [f"{m.id}: {_shortfall(m)}" for m in counted if not m.score]
        score, most = sum(mark.score for mark in counted), sum(mark.max_score for mark in counted)
        lines.append(Line("predictions", score, most, not short, "\n".join(short)))
    return lines


def marks_lost_on(row: Row) -> str:
    return ", ".join(line.name for line in lines_of(row) if not line.passed)


def _why(mark: ExerciseMark) -> str:
    if step := mark.failure:
        return f"Tried: {step.tried}\nGot: {step.got}\nWanted: {step.wanted}"
    if mark.passed:
        return ""
    return "Not passed." if mark.attempted else "Not attempted."


def _shortfall(mark: PredictionMark) -> str:
    if mark.said is None:
        return "not made"
    return "not marked yet" if mark.awaits_a_person else "not right"
