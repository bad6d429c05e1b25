"""What a solution file says about the lab's checks and reveals. docs/writing-labs.md describes it."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from labkit.course.catalog import Entry
from labkit.errors import LabError, unknown
from stack.support.yamlfile import read_yaml


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Mistake(_Part):
    source: str | None = None  # The default is the solution.
    edit: dict[str, str] = {}
    probe: str
    feedback: str


class Equivalent(_Part):
    reason: str
    near_misses: list[str]


class Change(_Part):
    edit: dict[str, str]
    observed: str


class Key(_Part):
    predictions: dict[str, Any] = {}
    exercises: dict[str, str] = {}
    also_right: dict[str, list[str]] = {}
    mistakes: dict[str, list[Mistake]] = {}
    equivalent: dict[str, list[Equivalent]] = {}
    changed: dict[str, list[Change]] = {}


def read_key(entry: Entry) -> Key:
    """A misspelt key or id is refused, because what it lists would never be tested."""
    content = read_yaml(entry.solution)
    if not isinstance(content, dict):
        raise LabError(f"{entry.solution} must have the keys `predictions` and `exercises`.")
    try:
        if extra := [name for name in content if name not in Key.model_fields]:
            raise unknown("section", extra[0], Key.model_fields)
        key = Key.model_validate({name: part for name, part in content.items() if part is not None})
        for name in (*key.exercises, *key.also_right, *key.mistakes, *key.equivalent):
            entry.lab.exercise(name)
        for name in (*key.predictions, *key.changed):
            entry.lab.question(name)
    except ValidationError as error:
        first = error.errors()[0]
        raise LabError(f"{entry.solution}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    except LabError as error:
        raise LabError(f"{entry.solution}: {error}") from None
    return key


def edited(sources: list[str], edit: Mapping[str, str]) -> list[str]:
    for old, new in edit.items():
        if not any(old in source for source in sources):
            raise LabError(f"Its `edit` replaces {old!r}, which is not in the code. Bring it up to date.")
        sources = [source.replace(old, new) for source in sources]
    return sources
