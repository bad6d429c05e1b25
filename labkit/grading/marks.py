"""A student, and the marks of one of their labs."""

import json
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from labkit.course.trial import Step
from labkit.files import digest

# "review" has a score and a reason to look at it. "error" has no score, so it never reads as a zero.
Status = Literal["graded", "review", "missing", "error"]
Predictions = Literal["made", "accuracy", "ignored"]


class Student(BaseModel, frozen=True, extra="allow"):
    """An LMS stores its own id for the student as `NAME_id`. That field need not be declared here."""

    id: str  # Unique in a class, and the `student` of grades.csv.
    name: str
    roster_id: str | None = None  # Given to checks. None when people check their own work.
    canvas_id: str | None = None
    moodle_id: str | None = None  # A participant's number, or a group's. Only the worksheet can tell which.
    late: bool = False  # Canvas says this, and gives no time.
    # When the work came in, and the end of an extension, as the LMS wrote them.
    handed_in: str = ""
    extension: str = ""
    former_names: tuple[str, ...] = ()  # The rubric may still use one.
    published: tuple[float, ...] = ()  # Their earlier totals in percent, which an LMS may still hold.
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


class Change(BaseModel):
    """What an adjustment did to a mark. It is worked out for each report, and never stored."""

    before: float | None
    points: float | None  # None if the mark was left as it is.
    comment: str
    outdated: bool  # The answer is no longer the one that the instructor saw.


class Mark(BaseModel):
    id: str
    score: float
    max_score: float
    change: Change | None = Field(default=None, exclude=True)


class ExerciseMark(Mark):
    title: str
    attempted: bool
    passed: bool
    failure: Step | None = None
    identity: str = ""  # An id in the answer that no two students should share.
    credit: float = 0  # The share that it earns without passing.
    credit_note: str = ""
    digest: str = ""  # Of the code that makes the answer.
    doubts: list[str] = []  # Those of its row's doubts that are about this exercise.

    @property
    def share(self) -> float:
        return 1 if self.passed else self.credit


class PredictionMark(Mark):
    prompt: str
    free_text: bool = False
    answer: JsonValue = None  # As the question parsed it. `said` is the same in words.
    said: str | None = None
    observed: str | None = None
    right: bool | None = None
    misconceptions: list[str] = []

    @property
    def digest(self) -> str:
        return digest(json.dumps(self.answer or self.said).encode()) if self.said else ""

    @property
    def awaits_a_person(self) -> bool:
        marked = self.change and self.change.points is not None
        return self.free_text and self.said is not None and self.score < self.max_score and not marked

    def earned(self, rule: Predictions) -> float:
        counts = self.said is not None and not self.free_text and (rule == "made" or self.right)
        return self.max_score if counts else 0


class LabFacts(BaseModel):
    title: str
    max_score: float
    exercises: dict[str, float] = {}  # What each is worth.
    questions: dict[str, float] = {}
    predictions: Predictions = "made"

    @property
    def items(self) -> dict[str, float]:
        return self.exercises | self.questions


class Row(BaseModel):
    """One student's result for one lab."""

    student: str
    lab: str  # Empty for a file that matches no lab.
    status: Status
    max_score: float
    file: str = ""
    notes: list[str] = []  # For the student and the instructor.
    doubts: list[str] = []  # Why the status is "review". For the instructor alone.
    # Exercises were attempted, and no prediction was found. "lost" if there was nothing to hold one.
    no_predictions: Literal["", "not made", "lost"] = ""
    exercises: list[ExerciseMark] = []
    predictions: list[PredictionMark] = []
    change: Change | None = Field(default=None, exclude=True)

    @property
    def marks(self) -> list[ExerciseMark | PredictionMark]:
        return [*self.exercises, *self.predictions]

    @property
    def score(self) -> float | None:
        if self.change and self.change.points is not None:
            return self.change.points
        return None if self.status == "error" else round(sum(mark.score for mark in self.marks), 6)

    @property
    def unmarked(self) -> list[str]:
        """The free-text answers that wait for their points."""
        replaced = self.change and self.change.points is not None
        return [] if replaced else [mark.id for mark in self.predictions if mark.awaits_a_person]

    @property
    def digest(self) -> str:
        """Changes with any answer. Where no answer could be read, it changes with the cause."""
        answers = {mark.id: mark.digest for mark in self.marks if mark.digest}
        return digest(json.dumps(answers if self.marks else self.notes, sort_keys=True).encode())

    def weigh(self, facts: LabFacts) -> None:
        """Gives each mark its points. Nothing else about a row depends on the rubric."""
        self.max_score = facts.max_score
        for exercise in self.exercises:
            exercise.max_score = facts.exercises[exercise.id]
            exercise.score = exercise.share * exercise.max_score
        for prediction in self.predictions:
            prediction.max_score = facts.questions[prediction.id]
            prediction.score = prediction.earned(facts.predictions)
