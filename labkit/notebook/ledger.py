"""A learner's locked predictions and passed exercises for one lab, kept in the workspace."""

import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock
from pydantic import AwareDatetime, BaseModel, JsonValue, ValidationError

from labkit.errors import LabError
from labkit.files import write_atomically

LEDGER_FOLDER = Path(".labkit", "ledger")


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
    observed: dict[str, JsonValue] = {}  # What each open reveal showed, for the request as the lab wrote it.
    resets: dict[str, str] = {}  # A new value for each reset of an exercise. It tells a running kernel.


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

    def note_passes(self, exercise_id: str, cell_ids: Collection[str]) -> None:
        """An empty `cell_ids` means that the exercise does not pass."""
        with self.editing() as record:
            record.passed = [name for name in record.passed if name != exercise_id]
            record.passed_in.pop(exercise_id, None)
            if cell_ids:
                record.passed = sorted([*record.passed, exercise_id])
                record.passed_in[exercise_id] = sorted(cell_ids)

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
