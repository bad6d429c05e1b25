"""A row as a list of named results in plain text, for the formats that want test cases."""

from dataclasses import dataclass

from labkit.grading.marks import ExerciseMark, PredictionMark, Row

UNDER_REVIEW = "A person will look at this lab, so its mark may change."  # Students see only this.
LATENESS_UNKNOWN = "A person will check when this was handed in, so its mark may change."


@dataclass(frozen=True)
class Line:
    name: str
    score: float
    max_score: float
    passed: bool
    text: str


def lines_of(row: Row) -> list[Line]:
    if row.change and row.change.points is not None:
        return [Line("the whole lab", row.change.points, row.max_score, _is_full(row), row.change.comment)]
    if row.status in ("error", "missing"):
        return [Line(row.status, 0, row.max_score, False, "\n".join(row.notes))]
    marked = [mark for mark in row.exercises if mark.max_score or not row.max_score]
    lines = [Line(mark.id, mark.score, mark.max_score, _is_full(mark), _why(mark)) for mark in marked]
    if counted := [mark for mark in row.predictions if mark.max_score and not mark.free_text]:
        short = [f"{m.id}: {_shortfall(m)}" for m in counted if not _is_full(m)]
        score, most = sum(mark.score for mark in counted), sum(mark.max_score for mark in counted)
        lines.append(Line("predictions", score, most, not short, "\n".join(short)))
    for mark in (mark for mark in row.predictions if mark.max_score and mark.free_text):
        text = "" if _is_full(mark) and not mark.change else _shortfall(mark)
        lines.append(Line(mark.id, mark.score, mark.max_score, _is_full(mark), text))
    return lines


def marks_lost_on(row: Row) -> str:
    return ", ".join(line.name for line in lines_of(row) if not line.passed and line.name not in row.unmarked)


def _is_full(mark: Row | ExerciseMark | PredictionMark) -> bool:
    if isinstance(mark, ExerciseMark) and not mark.change:
        return mark.passed
    return (mark.score or 0) >= mark.max_score


def _why(mark: ExerciseMark) -> str:
    if mark.change and mark.change.points is not None:
        return f"Marked by your instructor. {mark.change.comment}".strip()
    if step := mark.failure:
        return f"Tried: {step.tried}\nGot: {step.got}\nWanted: {step.wanted}\n{mark.credit_note}".strip()
    if mark.passed:
        return ""
    return "Not passed." if mark.attempted else "Not attempted."


def _shortfall(mark: PredictionMark) -> str:
    if mark.change and mark.change.points is not None:
        return f"marked by your instructor. {mark.change.comment}".strip()
    if mark.said is None:
        return "not made"
    return "not marked yet" if mark.awaits_a_person else "not right"
