"""The one result model. Every export is derived from it, and it is saved as marks.json."""

import re
from collections import defaultdict
from functools import cached_property
from typing import Literal

from pydantic import BaseModel

from labkit.course.catalog import course_order
from labkit.course.trial import Step

# "review" has a score and a reason to look at it. "error" has no score, so it never reads as a zero.
Status = Literal["graded", "review", "missing", "error"]
MARKS_FILE = "marks.json"
RUNS_FOLDER = ".runs"
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")


def readable(text: str) -> str:
    """Without what would drive a terminal, or cannot be written as UTF-8 or XML."""
    return _UNPRINTABLE.sub("\ufffd", text)


class Student(BaseModel, frozen=True):
    id: str  # Unique in a class, and the `student` of grades.csv.
    name: str
    roster_id: str | None = None  # What checks are told. None when people check their own work.
    canvas_id: str | None = None
    moodle_id: str | None = None
    late: bool = False


class ExerciseMark(BaseModel):
    id: str
    title: str
    score: float
    max_score: float
    attempted: bool
    passed: bool
    failure: Step | None = None
    identity: str = ""  # An id in the answer that no two students should share.


class PredictionMark(BaseModel):
    id: str
    prompt: str
    score: float
    max_score: float
    free_text: bool = False
    said: str | None = None
    observed: str | None = None
    right: bool | None = None
    misconceptions: list[str] = []


class Row(BaseModel):
    """One student's result for one lab."""

    student: str
    lab: str  # Empty for a file that could not be told to be any lab.
    status: Status
    max_score: float
    file: str = ""
    notes: list[str] = []  # For the student and the instructor.
    doubts: list[str] = []  # Why the status is "review". For the instructor alone.
    exercises: list[ExerciseMark] = []
    predictions: list[PredictionMark] = []

    @property
    def score(self) -> float | None:
        marks = [mark.score for mark in self.exercises] + [mark.score for mark in self.predictions]
        return None if self.status == "error" else round(sum(marks), 6)


class LabFacts(BaseModel):
    title: str
    max_score: float


class Results(BaseModel):
    version: Literal[1] = 1
    title: str
    batch: str  # The same for every shard of one class under one rubric.
    shard: tuple[int, int] = (1, 1)
    labs: dict[str, LabFacts]  # The rubric's, or else every lab that someone handed in.
    students: list[Student]
    rows: list[Row]  # For what was handed in. `standings` adds what was not.

    @cached_property
    def standings(self) -> list["Standing"]:
        handed_in = defaultdict(list)
        for row in self.rows:
            handed_in[row.student].append(row)
        return [Standing(student=s, rows=self._completed(s, handed_in[s.id])) for s in self.students]

    def _completed(self, student: Student, rows: list[Row]) -> list[Row]:
        by_lab, unknown = {row.lab: row for row in rows}, [row for row in rows if not row.lab]
        absent = sorted(self.labs.keys() - by_lab.keys())
        for lab in absent:
            # A file that could not be read may be this very lab.
            by_lab[lab] = Row(
                student=student.id, lab=lab, max_score=self.labs[lab].max_score,
                status="error" if unknown else "missing",
                notes=[note for row in unknown for note in row.notes] or ["This lab was not handed in."],
            )  # fmt: skip
        return [by_lab[lab] for lab in sorted(self.labs, key=course_order)] + ([] if absent else unknown)


class Standing(BaseModel):
    student: Student
    rows: list[Row]

    @property
    def max_score(self) -> float:
        return round(sum(row.max_score for row in self.rows), 6)

    @property
    def score(self) -> float | None:
        """None until every lab has a score."""
        scores = [row.score for row in self.rows if row.lab]
        return None if not scores or None in scores else round(sum(filter(None, scores)), 6)

    @property
    def percent(self) -> float | None:
        if self.score is None:
            return None
        return round(100 * self.score / self.max_score, 6) if self.max_score else 100.0


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")
