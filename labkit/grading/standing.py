"""One student's total, after adjustments and the late penalty."""

from functools import cached_property

from pydantic import BaseModel

from labkit.grading.deadline import Lateness
from labkit.grading.marks import Row, Student


class Standing(BaseModel):
    student: Student
    rows: list[Row]
    points: float | None = None
    flags: dict[str, list[str]] = {}  # By lab, for the instructor alone. They change no mark.
    lateness: Lateness = Lateness()

    @property
    def labs(self) -> tuple[str, ...]:
        return tuple(row.lab for row in self.rows if row.lab)

    @property
    def nothing_handed_in(self) -> bool:
        return self.student.absent and all(row.status == "missing" for row in self.rows)

    @property
    def max_score(self) -> float:
        return self.points or self._unscaled_max

    @property
    def before_penalty(self) -> float | None:
        return None if self._unscaled is None else self.scaled(self._unscaled)

    @property
    def score(self) -> float | None:
        """The total, or None until every lab has a score."""
        return self.penalised(self.before_penalty)

    @property
    def percent(self) -> float | None:
        if self._unscaled is None:
            return None
        return self.penalised(100 * self._unscaled / self._unscaled_max if self._unscaled_max else 100)

    @property
    def held(self) -> bool:
        """Whether the total must wait for a person. An unreadable file may hold the marks that were lost."""
        unreadable = any(row.status == "error" and not row.lab for row in self.rows)
        lost_marks = self._unscaled is not None and self._unscaled < self._unscaled_max - 1e-5
        under_review = any(row.status == "review" for row in self.rows)
        return under_review or (unreadable and lost_marks) or bool(self.lateness.doubt and self._unscaled)

    @property
    def final_percent(self) -> float | None:
        """The percentage for a gradebook, or None while it is held back."""
        return None if self.held else self.percent

    def scaled(self, score: float) -> float:
        """A lab's points as a part of the total."""
        return round(score * self.max_score / self._unscaled_max, 6) if self._unscaled_max else score

    def penalised(self, score: float | None) -> float | None:
        return None if score is None else round(score * (1 - self.lateness.percent / 100), 6)

    def concerns(self, row: Row) -> list[str]:
        """The reasons to look at this row. Only the instructor sees them."""
        causes = list(dict.fromkeys(row.doubts))
        if not causes and (row.status == "error" or (row.status == "review" and not row.unmarked)):
            causes = row.notes[:1]
        return causes + self.flags.get(row.lab, [])

    @cached_property
    def _unscaled_max(self) -> float:
        return round(sum(row.max_score for row in self.rows), 6)

    @cached_property
    def _unscaled(self) -> float | None:
        scores = [row.score for row in self.rows if row.lab]
        if self.nothing_handed_in or not scores or None in scores:
            return None
        return round(sum(filter(None, scores)), 6)
