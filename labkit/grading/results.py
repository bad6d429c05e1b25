"""The one result model. Every export is derived from it, and it is saved as marks.json."""

from collections import defaultdict
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel

from labkit.course.catalog import course_order
from labkit.grading.adjustments import Adjustment, adjusted
from labkit.grading.deadline import Deadline
from labkit.grading.marks import LabFacts, Row, Student
from labkit.grading.reveals import Reveal
from labkit.grading.standing import Standing
from labkit.grading.text import listed, readable

MARKS_FILE = "marks.json"
RUNS_FOLDER = ".runs"
_NO_LAB = "No lab was handed in."


class RubricFile(BaseModel):
    path: str
    text: str


class Results(BaseModel):
    version: Literal[2] = 2
    title: str
    points: float | None = None  # What a total is scaled to.
    rubric: str | None = None  # The settings that decide a mark. Version 1 did not record them.
    rubric_file: RubricFile | None = None  # It is used again when a command is given no rubric.
    deadline: Deadline = Deadline()
    groups: dict[str, list[str]] = {}  # The members of each group, as the rubric names them.
    batch: str  # The same for every shard of one class under one rubric.
    shard: tuple[int, int] = (1, 1)
    labs: dict[str, LabFacts]  # The required labs, and every lab that has a row.
    required: list[str] = []  # The rubric's labs. Without any, each student's own rows are what counts.
    students: list[Student]
    rows: list[Row]  # The grader's own marks for what was handed in. `standings` has the final ones.
    adjustments: list[Adjustment] = []  # As last read from the instructor's files. A later one wins.
    reveals: dict[str, dict[str, Reveal]] = {}  # By lab and question.
    worksheet: list[list[str]] | None = None  # Moodle's, before it was filled in.
    before_worksheet: list[str] = []  # The students who were last graded before that worksheet was given.

    def replaced(self, **fields: Any) -> "Results":
        """A copy with other fields, in the usual order. `model_copy` would also copy `standings`."""
        copy = Results.model_validate({name: getattr(self, name) for name in Results.model_fields} | fields)
        copy.labs = {lab: copy.labs[lab] for lab in sorted(copy.labs, key=course_order)}
        copy.students = sorted(copy.students, key=lambda student: student.id)
        copy.rows = sorted(copy.rows, key=lambda row: (row.student, row.lab))
        return copy

    @property
    def max_score(self) -> float:
        """One scale for the class. Without required labs each student has their own, so it is 100."""
        return self.points or (sum(self.labs[lab].max_score for lab in self.required) or 100)

    @cached_property
    def rows_by_student(self) -> dict[tuple[str, str], dict[str, Row]]:
        """By each student's key and lab."""
        keys = {student.id: student.key for student in self.students}
        found: dict[tuple[str, str], dict[str, Row]] = {key: {} for key in keys.values()}
        for row in self.rows:
            found[keys[row.student]][row.lab] = row
        return found

    def answers_of(self, key: tuple[str, str]) -> dict[str, str]:
        """A digest of each of a student's labs."""
        return {lab: row.digest for lab, row in self.rows_by_student.get(key, {}).items()}

    @cached_property
    def standings(self) -> list[Standing]:
        flags, lateness = _shared_identities(self.rows), self.deadline.applied_to(self.students)
        changes: dict[tuple[str, str], dict[str, dict[str, Adjustment]]] = defaultdict(dict)
        for one in self.adjustments:
            if one.lab in self.labs or not one.lab:
                changes[one.student].setdefault(one.lab, {})[one.item] = one
        standings = []
        for student in self.students:
            own, rows = changes[student.key], []
            for row in self._completed(student, {*self.required, *filter(None, own)}):
                row, remarks = adjusted(row, own.get(row.lab, {}), self.labs.get(row.lab))
                flags[student.id][row.lab] += remarks
                rows.append(row)
            standings.append(
                Standing(
                    student=student, rows=rows, points=self.points, flags=flags[student.id],
                    lateness=lateness[student.id],
                )
            )  # fmt: skip
        return standings

    def _completed(self, student: Student, counted: set[str]) -> list[Row]:
        """Adds a row for each of the `counted` labs that was not handed in."""
        by_lab = dict(self.rows_by_student[student.key])
        if not (by_lab or counted):
            return [Row(student=student.id, lab="", max_score=0, status="missing", notes=[_NO_LAB])]
        unknown, absent = by_lab.pop("", None), counted - by_lab.keys()
        for lab in absent:
            # A file that could not be read may be this lab.
            by_lab[lab] = Row(
                student=student.id, lab=lab, max_score=self.labs[lab].max_score,
                status="error" if unknown else "missing",
                notes=unknown.notes if unknown else ["This lab was not handed in."],
            )  # fmt: skip
        rows = [by_lab[lab] for lab in sorted(by_lab, key=course_order)]
        return [*rows, unknown] if unknown and not absent else rows


def _shared_identities(rows: list[Row]) -> dict[str, dict[str, list[str]]]:
    """The flags of each student, by lab."""
    sharing = defaultdict(list)
    for row in rows:
        for mark in row.exercises:
            if mark.identity:
                sharing[row.lab, mark.id, mark.identity].append(row.student)
    flags: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for (lab, exercise, identity), students in sharing.items():
        for student in students if len(students) > 1 else []:
            others = listed([other for other in students[:6] if other != student], 5, len(students) - 1)
            flags[student][lab].append(
                readable(f"The answer to {exercise} has the id {identity!r}, as does that of {others}.")
            )
    return flags
