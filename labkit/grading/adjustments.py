"""What a person decides about a row: the marks that they replace, and the reviews that they settle."""

import math
from collections.abc import Mapping

from pydantic import BaseModel

from labkit.grading.marks import Change, ExerciseMark, LabFacts, Row
from labkit.grading.text import number

NO_PREDICTIONS = "No prediction was found. If the outputs were cleared, `labkit submit` still packs them."
LOST_PREDICTIONS = "The exercises were attempted, but there are no outputs and no ledger to hold predictions."


class Entry(BaseModel, frozen=True):
    """A row of one of the instructor's files, as it is written."""

    file: str
    student: str
    lab: str
    item: str
    points: float | None  # None leaves the mark as it is.
    out_of: float | None
    comment: str

    @property
    def target(self) -> tuple[str, str, str]:
        return self.student, self.lab, self.item

    def __str__(self) -> str:
        return f"{self.file}, the row `{', '.join(filter(None, self.target))}`"


class Adjustment(BaseModel):
    """An entry, with whom it means and with what was true when labkit first read it."""

    entry: Entry
    student: tuple[str, str]  # Their key.
    lab: str
    item: str  # Empty for the whole lab.
    worth: float
    seen: str  # From `fingerprint`.

    def points(self, worth: float) -> float | None:
        """A new weight keeps the share that was given, so that full marks stay full marks."""
        if (given := self.entry.points) is None:
            return None
        out_of = self.entry.out_of or self.worth
        if number(given) == number(out_of):  # A page shows two decimals, so 6.67 is all of 6.666667.
            return worth
        return given if number(out_of) == number(worth) else round(given * worth / out_of, 6)


def fingerprint(row: Row | None, item: str, confirms: bool) -> str:
    """Stands for the answer. An entry that confirms a mark holds only while the verdicts stay, too."""
    if row is None or row.status == "missing":
        return ""
    marks = [mark for mark in row.marks if item in ("", mark.id)]
    verdicts = [mark.share for mark in marks if confirms and isinstance(mark, ExerciseMark) and mark.share]
    answer = "".join(mark.digest for mark in marks) if item else row.digest
    return answer and f"{answer} {sum(verdicts):g}"


def adjusted(row: Row, by_item: Mapping[str, Adjustment], facts: LabFacts | None) -> tuple[Row, list[str]]:
    """The row with its final marks and status, and remarks for the instructor."""
    original, row, remarks = row, row.model_copy(deep=bool(by_item)), list[str]()
    for item in sorted(by_item, reverse=True):  # The whole lab comes last.
        remarks += _apply(by_item[item], row, original, facts)
    _settle(row, original)
    if row.change and row.change.points is None and row.status in ("error", "missing"):
        remarks.append(f"{by_item[''].entry}, needs points, because there is no mark to confirm.")
    return row, remarks


def _apply(adjustment: Adjustment, row: Row, original: Row, facts: LabFacts | None) -> list[str]:
    entry, item, remarks = adjustment.entry, adjustment.item, []
    if item and row.status == "missing" and facts and item in facts.items:
        worth = facts.items[item]
        row.exercises.append(
            ExerciseMark(id=item, title=item, score=0, max_score=worth, attempted=False, passed=False)
        )
    mark = next((mark for mark in row.marks if mark.id == item), None)
    if item and mark is None:
        return [f"{entry}, changes nothing: the grader has no such mark. Give points for the whole lab."]
    target = mark or row
    points = adjustment.points(target.max_score)
    outdated = adjustment.seen != fingerprint(original, item, confirms=points is None)
    target.change = Change(before=target.score, points=points, comment=entry.comment, outdated=outdated)
    if outdated:
        remarks.append(
            f"The answer has changed since you wrote {entry}. The row still counts. "
            "Look again, then edit its points or its comment, or delete it."
        )
    if points is None:
        return remarks
    if mark:
        mark.score = points
    elif any(mark.change and mark.change.points is not None for mark in row.marks):
        remarks.append(f"{entry}, sets the whole lab, so the points for its single items do not count.")
    if points and not entry.out_of and not math.isclose(adjustment.worth, target.max_score):
        remarks.append(
            f"{entry}, gave {number(entry.points)} of {number(adjustment.worth)}. With the new weight, that "
            f"is {number(points)} of {number(target.max_score)}. To say what it is out of, add `out_of`."
        )
    return remarks


def _settle(row: Row, original: Row) -> None:
    """Keeps the doubts that no current adjustment answers."""
    looked_at = {mark.id for mark in row.marks if mark.change and not mark.change.outdated}
    doubts = [
        doubt
        for doubt in row.doubts
        if not (about := {mark.id for mark in row.exercises if doubt in mark.doubts}) or about - looked_at
    ]
    if row.no_predictions and any(mark.max_score and not mark.free_text for mark in row.predictions):
        row.notes = [*row.notes, NO_PREDICTIONS]
        doubts += [LOST_PREDICTIONS] if row.no_predictions == "lost" else []
    unexplained = original.status == "review" and not original.doubts  # Its cause is in its notes.
    replaced = bool(row.change and row.change.points is not None)
    if row.change and not row.change.outdated:
        doubts, unexplained = [], False
    row.doubts = doubts + (row.notes[:1] if unexplained else [])
    if original.status == "error":
        if row.change and (replaced or not row.lab):
            row.status = "review" if row.change.outdated else "graded"
    elif original.status != "missing" or replaced or row.exercises:
        row.status = "review" if row.doubts or row.unmarked else "graded"
