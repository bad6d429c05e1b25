"""The one result model. Every export is derived from it, and it is saved as marks.json."""

from collections import defaultdict
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, JsonValue

from labkit.course.catalog import course_order
from labkit.course.trial import Step
from labkit.grading.reveals import Reveal
from labkit.grading.text import listed, readable

# "review" has a score and a reason to look at it. "error" has no score, so it never reads as a zero.
Status = Literal["graded", "review", "missing", "error"]
Predictions = Literal["made", "accuracy", "ignored"]
MARKS_FILE = "marks.json"
RUNS_FOLDER = ".runs"
_NO_LAB = "No lab was handed in."


class Student(BaseModel, frozen=True, extra="allow"):
    """An LMS stores its own id for the student as `NAME_id`. That field need not be declared here."""

    id: str  # Unique in a class, and the `student` of grades.csv.
    name: str
    roster_id: str | None = None  # Given to checks. None when people check their own work.
    canvas_id: str | None = None
    moodle_id: str | None = None  # A participant's number, or a group's. Only the worksheet can tell which.
    late: bool = False
    absent: bool = False  # Known only from the roster.
    # Where the work was found, and a digest of it. They show that a student's folder was renamed.
    paths: tuple[str, ...] = ()
    digest: str = ""

    @property
    def lms_ids(self) -> dict[str, str]:
        fields = {"canvas_id": self.canvas_id, "moodle_id": self.moodle_id, **(self.model_extra or {})}
        return {field: value for field, value in fields.items() if value and field.endswith("_id")}

    @property
    def key(self) -> tuple[str, str]:
        """Identifies the student in every run, even if their name in the LMS changes."""
        return next(iter(self.lms_ids.items()), ("id", self.id))

    @property
    def aliases(self) -> list[str]:
        """The other names that a check accepts for the roster id."""
        return [name for name in (self.name, self.moodle_id) if name and self.roster_id]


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
    answer: JsonValue = None  # As the question parsed it. `said` is the same in words.
    said: str | None = None
    observed: str | None = None
    right: bool | None = None
    misconceptions: list[str] = []

    @property
    def awaits_a_person(self) -> bool:
        return self.free_text and self.said is not None and self.score < self.max_score

    def earned(self, rule: Predictions) -> float:
        counts = self.said is not None and not self.free_text and (rule == "made" or self.right)
        return self.max_score if counts else 0


class Row(BaseModel):
    """One student's result for one lab."""

    student: str
    lab: str  # Empty for a file that matches no lab.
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
    exercises: dict[str, float] = {}  # What each is worth.
    questions: dict[str, float] = {}
    predictions: Predictions = "made"


class Results(BaseModel):
    version: Literal[2] = 2
    title: str
    points: float | None = None  # What a total is scaled to.
    rubric: str | None = None  # The settings that decide a mark. Version 1 did not record them.
    batch: str  # The same for every shard of one class under one rubric.
    shard: tuple[int, int] = (1, 1)
    labs: dict[str, LabFacts]  # The required labs, and every lab that has a row.
    required: list[str] = []  # The rubric's labs. Without any, each student's own rows are what counts.
    students: list[Student]
    rows: list[Row]  # For what was handed in. `standings` adds what was not.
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

    @cached_property
    def standings(self) -> list["Standing"]:
        handed_in, flags = defaultdict(list), _shared_identities(self.rows)
        for row in self.rows:
            handed_in[row.student].append(row)
        return [
            Standing(
                student=s, rows=self._completed(s, handed_in[s.id]), points=self.points, flags=flags[s.id]
            )
            for s in self.students
        ]

    def _completed(self, student: Student, rows: list[Row]) -> list[Row]:
        if not (rows or self.required):
            return [Row(student=student.id, lab="", max_score=0, status="missing", notes=[_NO_LAB])]
        by_lab, unknown = {row.lab: row for row in rows if row.lab}, [row for row in rows if not row.lab]
        absent = [lab for lab in self.required if lab not in by_lab]
        for lab in absent:
            # A file that could not be read may be this lab.
            by_lab[lab] = Row(
                student=student.id, lab=lab, max_score=self.labs[lab].max_score,
                status="error" if unknown else "missing",
                notes=[note for row in unknown for note in row.notes] or ["This lab was not handed in."],
            )  # fmt: skip
        return [by_lab[lab] for lab in sorted(by_lab, key=course_order)] + ([] if absent else unknown)


class Standing(BaseModel):
    student: Student
    rows: list[Row]
    points: float | None = None
    flags: dict[str, list[str]] = {}  # By lab, for the instructor alone. They change no mark.

    @property
    def labs(self) -> tuple[str, ...]:
        return tuple(row.lab for row in self.rows if row.lab)

    @property
    def max_score(self) -> float:
        return self.points or self._unscaled_max

    @property
    def score(self) -> float | None:
        """The total, or None until every lab has a score."""
        return None if self._unscaled is None else self.scaled(self._unscaled)

    @property
    def percent(self) -> float | None:
        if self._unscaled is None:
            return None
        return round(100 * self._unscaled / self._unscaled_max, 6) if self._unscaled_max else 100.0

    @property
    def held(self) -> bool:
        """Whether the total must wait for a person. An unreadable file may hold the marks that were lost."""
        unreadable = any(row.status == "error" and not row.lab for row in self.rows)
        lost_marks = self.percent is not None and self.percent < 100
        return any(row.status == "review" for row in self.rows) or (unreadable and lost_marks)

    @property
    def final_percent(self) -> float | None:
        """The percentage for a gradebook, or None while it is held back."""
        return None if self.held else self.percent

    def scaled(self, score: float) -> float:
        """A lab's points as a part of the total."""
        return round(score * self.max_score / self._unscaled_max, 6) if self._unscaled_max else score

    def concerns(self, row: Row) -> list[str]:
        """The reasons to look at this row. Only the instructor sees them."""
        in_checks = [mark.failure.doubt for mark in row.exercises if mark.failure and mark.failure.doubt]
        causes = list(dict.fromkeys(row.doubts + in_checks))
        if not causes and row.status in ("review", "error"):
            causes = row.notes[:1]
        return causes + self.flags.get(row.lab, [])

    @property
    def _unscaled_max(self) -> float:
        return round(sum(row.max_score for row in self.rows), 6)

    @property
    def _unscaled(self) -> float | None:
        scores = [row.score for row in self.rows if row.lab]
        if self.student.absent or not scores or None in scores:
            return None
        return round(sum(filter(None, scores)), 6)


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
