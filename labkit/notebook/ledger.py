"""A learner's locked predictions and passed exercises for one lab, kept in the workspace."""

import secrets
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from filelock import FileLock
from pydantic import AwareDatetime, BaseModel, Field, JsonValue, ValidationError

from labkit.errors import LabError
from labkit.files import write_atomically

LEDGER_FOLDER = Path(".labkit", "ledger")
UNKNOWN_CELL = "(unknown)"  # Some editors and all headless runners send no id.
Share = Annotated[float, Field(ge=0, lt=1)]


class Prediction(BaseModel):
    answer: JsonValue
    locked_at: AwareDatetime

    @classmethod
    def now(cls, answer: Any) -> "Prediction":
        return cls(answer=answer, locked_at=datetime.now(UTC))


class Record(BaseModel):
    """The content of a ledger file, and of the copy that cell outputs carry."""

    version: Literal[1] = 1
    lab: str
    predictions: dict[str, Prediction] = {}
    passed: list[str] = []  # This only shows progress. A grader judges every exercise again.
    passed_in: dict[str, list[str]] = {}  # Where each of those passed: see passes.py.
    shares: dict[str, dict[str, Share]] = {}  # Where an exercise earned only a share, and how much.
    observed: dict[str, JsonValue] = {}  # What each open reveal showed, for the request as the lab wrote it.
    resets: dict[str, str] = {}  # A new value for each reset of an exercise. It tells a running kernel.

    def earnings(self) -> dict[str, dict[str, float]]:
        """For each exercise, what it earned in each place. A pass is 1. An old ledger names no place."""
        found = {name: dict(places) for name, places in self.shares.items()}
        for name in self.passed:
            found.setdefault(name, {}).update(dict.fromkeys(self.passed_in.get(name, [UNKNOWN_CELL]), 1))
        return found

    def set_earnings(self, exercise_id: str, places: Mapping[str, float]) -> None:
        self.passed = [name for name in self.passed if name != exercise_id]
        self.passed_in.pop(exercise_id, None)
        self.shares.pop(exercise_id, None)
        if passes := sorted(place for place, share in places.items() if share == 1):
            self.passed = sorted([*self.passed, exercise_id])
            self.passed_in[exercise_id] = passes
        if shares := {place: share for place, share in places.items() if share < 1}:
            self.shares[exercise_id] = shares


class Ledger:
    def __init__(self, workspace: Path, lab_id: str) -> None:
        self.path = workspace / LEDGER_FOLDER / f"{lab_id}.json"
        self._lab_id = lab_id

    def read(self) -> Record:
        if not self.path.exists():
            return Record(lab=self._lab_id)
        try:
            return Record.model_validate_json(self.path.read_text("utf-8-sig", "replace"))
        except ValidationError as error:
            first = error.errors()[0]
            if first["loc"] == ("version",):
                raise LabError(f"{self.path} was written by a newer labkit. Upgrade to open it.") from None
            raise LabError(
                f"{self.path} is damaged ({first['msg']}). Repair it, or move it away: "
                "the predictions in your saved notebook are then used."
            ) from None

    def lock(self, predictions: dict[str, Prediction]) -> None:
        """The first prediction for a question stands, even if another kernel locked it."""
        with self.editing() as record:
            for name, prediction in predictions.items():
                record.predictions.setdefault(name, prediction)

    def note_observed(self, question_id: str, truth: Any) -> None:
        if self.read().observed.get(question_id) != truth:
            with self.editing() as record:
                record.observed[question_id] = truth

    def note_reset(self, exercise_ids: Collection[str]) -> None:
        with self.editing() as record:
            record.resets |= dict.fromkeys(exercise_ids, secrets.token_hex(4))

    @contextmanager
    def editing(self) -> Iterator[Record]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock")):
                record = self.read()
                yield record
                write_atomically(self.path, record.model_dump_json(indent=1).encode())
        except OSError as error:
            raise LabError(
                f"Cannot save to {self.path}: {error.strerror}. Work in a folder you can write to."
            ) from None
