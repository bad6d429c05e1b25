"""Which labs count, for how much, and whether a prediction has to be right."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from labkit.course.catalog import Entry
from labkit.course.lab import Lab
from labkit.errors import LabError, unknown
from labkit.grading.results import LabFacts, Predictions
from labkit.grading.sandbox.limits import Limits
from labkit.grading.text import spaced
from stack.support.yamlfile import lines_of, load_yaml, read_text


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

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
    weight: float = Field(default=1, ge=0, le=1e6)  # Multiplies the lab's points.
    predictions: Predictions | None = None


class Rubric(_Strict):
    version: Literal[1] = 1
    title: str = Field(default="A2A gateway labs", coerce_numbers_to_str=True)
    points: float | None = Field(default=None, gt=0, le=1e6)  # What the total is scaled to.
    exercise_share: float = Field(default=2 / 3, ge=0, le=1)  # The least part of a lab's points.
    predictions: Predictions = "made"
    labs: dict[str, LabRule] = {}
    limits: Limits = Limits()
    gradescope_minutes: float = Field(default=10, gt=0, le=1e3)  # The timeout that is set in Gradescope.

    @field_validator("title")
    @classmethod
    def _plain_spaces(cls, title: str) -> str:
        """Canvas finds an assignment's number only after a plain space."""
        return spaced(title)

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
    def marking_settings(self) -> str:
        """Marks can be combined only if this was the same for all of them."""
        return json.dumps(self.model_dump(exclude={"limits", "gradescope_minutes"}), sort_keys=True)

    def weight(self, lab_id: str) -> float:
        return self.labs.get(lab_id, LabRule()).weight

    def prediction_rule(self, lab_id: str) -> Predictions:
        return self.labs.get(lab_id, LabRule()).predictions or self.predictions

    def max_score(self, lab: Lab) -> float:
        return self.facts(lab).max_score

    def facts(self, lab: Lab) -> LabFacts:
        """Where exercises carry less than their share, points move to them. The lab's total is kept."""
        rule, weight = self.prediction_rule(lab.id), self.weight(lab.id)
        questions = {question.id: 0 if rule == "ignored" else question.points for question in lab.questions}
        for_questions, for_exercises = sum(questions.values()), sum(item.points for item in lab.exercises)
        total = for_questions + for_exercises
        question_scale = exercise_scale = weight
        if 0 < for_exercises < self.exercise_share * total:
            exercise_scale *= self.exercise_share * total / for_exercises
            question_scale *= (1 - self.exercise_share) * total / for_questions
        return LabFacts(
            title=lab.title,
            max_score=round(weight * total, 6),
            exercises={item.id: item.points * exercise_scale for item in lab.exercises},
            questions={name: points * question_scale for name, points in questions.items()},
            predictions=rule,
        )


def read_rubric(path: Path, known: Mapping[str, Entry]) -> Rubric:
    text = read_text(path)
    content = load_yaml(text, str(path))
    if not isinstance(content, dict):
        raise LabError(f"{path} is not a rubric. Write keys such as `labs:` and `predictions:`.")
    try:
        rubric = Rubric.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        where, line = ".".join(map(str, first["loc"])), lines_of(text, [first["loc"]])[0]
        problem = "there is no such key" if first["type"] == "extra_forbidden" else first["msg"]
        raise LabError(f"{path}, line {line}: `{where}`: {problem}.") from None
    for lab_id in rubric.labs:
        if lab_id not in known:
            raise LabError(f"{path}: {unknown('lab', lab_id, known)} Name a folder of your own with --labs.")
        if f"{lab_id}0" in known and not any(f"{quote}{lab_id}{quote}" in text for quote in "\"'"):
            raise LabError(
                f'{path}: YAML reads {lab_id} and {lab_id}0 alike. Write "{lab_id}" or "{lab_id}0".'
            )
    return rubric
