"""Which labs count, for how much, whether a prediction has to be right, and when the work is due."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from labkit.course.catalog import Entry, course_order
from labkit.course.lab import Lab
from labkit.course.questions import Sentence
from labkit.errors import LabError, unknown
from labkit.grading.deadline import Deadline
from labkit.grading.marks import LabFacts, Predictions
from labkit.grading.results import Results, RubricFile
from labkit.grading.sandbox.limits import Limits
from labkit.grading.text import readable, spaced
from labkit.grading.times import read_time
from stack.support.errors import StackError
from stack.support.yamlfile import lines_of, load_yaml, read_text

_PERCENT = r"(\d{1,2}(?:[.,]\d+)?|100) ?%"
_PENALTY = re.compile(
    rf"{_PERCENT}(?: ?(?:per |a |an |each |/) ?(day|hour))?(?:,? (?:at most|up to) {_PERCENT})?"
)
_DEADLINE_KEYS = {"due", "late_penalty", "grace_minutes", "extensions", "handed_in"}
Points = Annotated[float, Field(ge=0, le=1e6)]
Due = Annotated[datetime, BeforeValidator(lambda written: read_time(str(written), whole_day=True))]
Time = Annotated[datetime, BeforeValidator(lambda written: read_time(str(written)))]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _any_letter_case(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            return written
        given = {str(key).strip().lower(): value for key, value in written.items()}
        if len(given) < len(written):
            raise ValueError("a key is given twice, in different letter case")
        if isinstance(given.get("predictions"), str):
            given["predictions"] = given["predictions"].strip().lower()
        return given


class LabRule(_Strict):
    weight: Points = 1  # Multiplies the lab's points.
    weights: dict[str, Points] = {}  # Each multiplies the points of one exercise or question.
    points: dict[str, Points] = {}  # Each replaces them.
    predictions: Predictions | None = None


class Rubric(_Strict):
    version: Literal[1] = 1
    title: str = "A2A gateway labs"
    points: float | None = Field(default=None, gt=0, le=1e6)  # What the total is scaled to.
    exercise_share: float = Field(default=2 / 3, ge=0, le=1)  # The least part of a lab's points.
    predictions: Predictions = "made"
    sentence_points: Points | None = None  # What each free-text answer is worth.
    labs: dict[str, LabRule] = {}
    due: Due | None = None
    late_penalty: str = "0%"
    grace_minutes: Points = 0
    extensions: dict[str, Due] = {}
    handed_in: dict[str, Time] = {}  # For times that the LMS does not give.
    groups: dict[str, list[str]] = {}
    limits: Limits = Limits()
    gradescope_minutes: float = Field(default=10, gt=0, le=1e3)  # The timeout that is set in Gradescope.

    @field_validator("title")
    @classmethod
    def _plain_spaces(cls, title: str) -> str:
        """Canvas finds an assignment's number only after a plain space."""
        return spaced(title)

    @field_validator("late_penalty")
    @classmethod
    def _has_a_percent_sign(cls, written: str) -> str:
        if not _PENALTY.fullmatch(penalty := spaced(written).lower()):
            raise ValueError("write `10%`, `10% per day`, or `10% per day, at most 50%`")
        return penalty

    @field_validator("labs", mode="before")
    @classmethod
    def _short_forms(cls, labs: Any) -> Any:
        """`[0.2, 5.3]`, `5.3: 2` and `[0.2, 5.3: 2]` are allowed. YAML reads a bare lab number as a float."""
        if not isinstance(labs, dict | list):
            return labs
        rules = {}
        for item in labs if isinstance(labs, list) else [labs]:
            for written, rule in item.items() if isinstance(item, dict) else [(item, None)]:
                if (lab := str(written).strip()) in rules:
                    raise ValueError(f"lab {lab} is given twice")
                rules[lab] = rule if isinstance(rule, dict) else {} if rule is None else {"weight": rule}
        return rules

    @property
    def deadline(self) -> Deadline:
        penalty = _PENALTY.fullmatch(self.late_penalty.replace(", ", " ").replace(",", "."))
        assert penalty
        given = {"percent": penalty[1], "per": penalty[2], "most": penalty[3] or 100}
        return Deadline.model_validate(given | self.model_dump(include=_DEADLINE_KEYS))

    def recorded(self) -> dict[str, Any]:
        """The fields of `Results` that come from the rubric."""
        # Marks can be combined only if these settings were the same for all of them.
        settings = self.model_dump(exclude={"limits", "gradescope_minutes", "groups", *_DEADLINE_KEYS})
        return {
            "title": self.title, "points": self.points, "rubric": json.dumps(settings, sort_keys=True),
            "deadline": self.deadline, "groups": self.groups, "required": sorted(self.labs, key=course_order),
        }  # fmt: skip

    def prediction_rule(self, lab_id: str) -> Predictions:
        return self.labs.get(lab_id, LabRule()).predictions or self.predictions

    def max_score(self, lab: Lab) -> float:
        return self.facts(lab).max_score

    def facts(self, lab: Lab) -> LabFacts:
        """Where exercises carry less than their share, points move to them. The weights come after that."""
        rule, own = self.prediction_rule(lab.id), self.labs.get(lab.id, LabRule())
        questions = {question.id: 0 if rule == "ignored" else question.points for question in lab.questions}
        for_questions, for_exercises = sum(questions.values()), sum(item.points for item in lab.exercises)
        total = for_questions + for_exercises
        question_scale = exercise_scale = 1.0
        if 0 < for_exercises < self.exercise_share * total:
            exercise_scale *= self.exercise_share * total / for_exercises
            question_scale *= (1 - self.exercise_share) * total / for_questions
        worth = {item.id: item.points * exercise_scale for item in lab.exercises}
        worth |= {name: points * question_scale for name, points in questions.items()}
        if self.sentence_points is not None:
            worth |= {one.id: self.sentence_points for one in lab.questions if isinstance(one, Sentence)}
        for name in (name for name in (*own.points, *own.weights) if name not in worth):
            raise unknown(f"exercise or question in lab {lab.id} called", name, worth)
        worth = {
            name: own.weight * own.weights.get(name, 1) * one for name, one in (worth | own.points).items()
        }
        return LabFacts(
            title=lab.title,
            max_score=round(sum(worth.values()), 6),
            exercises={item.id: worth[item.id] for item in lab.exercises},
            questions={name: worth[name] for name in questions},
            predictions=rule,
        )


def rubric_to_use(path: Path | None, earlier: Results | None) -> tuple[RubricFile | None, str]:
    """Without a `path`, the rubric is the one that made the earlier marks. Also returns a warning."""
    if path:
        return RubricFile(path=readable(str(path.resolve())), text=read_text(path)), ""
    used = earlier.rubric_file if earlier else None
    with suppress(StackError):  # The file may be gone. It may also be next week's rubric by now.
        if used and read_text(Path(used.path)) != used.text:
            return used, f"{used.path} has changed since these marks were made. To apply it, give --rubric."
    return used, ""


def read_rubric(path: Path, known: Mapping[str, Entry]) -> Rubric:
    return parse_rubric(RubricFile(path=str(path), text=read_text(path)), known)


def parse_rubric(file: RubricFile, known: Mapping[str, Entry]) -> Rubric:
    path, text = file.path, file.text
    content = load_yaml(text, str(path))
    if not isinstance(content, dict):
        raise LabError(f"{path} is not a rubric. Write keys such as `labs:` and `predictions:`.")
    try:
        rubric = Rubric.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        where, line = ".".join(map(str, first["loc"])), lines_of(text, [first["loc"]])[0]
        problem = "there is no such key" if first["type"] == "extra_forbidden" else first["msg"]
        raise LabError(f"{path}, line {line}: `{where}`: {problem.removeprefix('Value error, ')}.") from None
    for lab_id in rubric.labs:
        if lab_id not in known:
            raise LabError(f"{path}: {unknown('lab', lab_id, known)} Name a folder of your own with --labs.")
        if f"{lab_id}0" in known and not any(f"{quote}{lab_id}{quote}" in text for quote in "\"'"):
            raise LabError(
                f'{path}: YAML reads {lab_id} and {lab_id}0 alike. Write "{lab_id}" or "{lab_id}0".'
            )
        try:
            rubric.facts(known[lab_id].lab)
        except LabError as error:
            raise LabError(f"{path}: {error}") from None
    return rubric
