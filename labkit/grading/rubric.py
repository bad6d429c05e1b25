"""Which labs count, for how much, and whether a prediction has to be right."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from labkit.course.catalog import Entry
from labkit.course.lab import Lab
from labkit.errors import LabError, unknown
from labkit.grading.sandbox.limits import Limits
from stack.yamlfile import lines_of, load_yaml, read_text

Predictions = Literal["made", "accuracy", "ignored"]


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
    predictions: Predictions = "made"
    labs: dict[str, LabRule] = {}
    limits: Limits = Limits()

    @field_validator("labs", mode="before")
    @classmethod
    def _short_forms(cls, labs: Any) -> Any:
        """`[0.2, 5.3]` and `5.3: 2` are allowed. YAML reads a bare lab number as a float."""
        if isinstance(labs, list):
            labs = dict.fromkeys(map(str, labs))
        if not isinstance(labs, dict):
            return labs
        return {
            str(lab).strip(): rule if isinstance(rule, dict) else {} if rule is None else {"weight": rule}
            for lab, rule in labs.items()
        }

    def covers(self, lab_id: str) -> bool:
        return not self.labs or lab_id in self.labs

    def weight(self, lab_id: str) -> float:
        return self.labs.get(lab_id, LabRule()).weight

    def prediction_rule(self, lab_id: str) -> Predictions:
        return self.labs.get(lab_id, LabRule()).predictions or self.predictions

    def max_score(self, lab: Lab) -> float:
        counted = [] if self.prediction_rule(lab.id) == "ignored" else lab.questions
        points = sum(question.points for question in counted) + sum(item.points for item in lab.exercises)
        return round(self.weight(lab.id) * points, 6)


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
