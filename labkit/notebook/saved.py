"""Reads a saved notebook, whichever editor saved it, and defines what labkit's outputs carry."""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from labkit.course.catalog import LAB_ID
from labkit.course.lab import Lab
from labkit.course.outcomes import passed_heading
from labkit.errors import LabError
from labkit.notebook.ledger import Prediction, Record
from labkit.views import View
from stack.support.json_input import Json

RECORD_MIME = "application/vnd.labkit.record+json"
WIDGET_MIME = "application/vnd.jupyter.widget-view+json"
ROLE_MIME = "application/vnd.labkit.role+json"
MAX_NOTEBOOK_BYTES = 100 * 2**20
_SAVE_WAITS = 40  # A crash can leave the old copy there for good.
START_CALL = re.compile(rf"""^[^#\n]*\bstart\(\s*(?:lab\s*=\s*)?["']({LAB_ID})["']""", re.MULTILINE)


class Role(BaseModel):
    """What an output shows, so that JupyterLab can bring it up to date and find the learner's place."""

    shows: str  # "summary", or the kind and the id, as in "question:card_diff".
    unfinished: bool = False
    display_id: str = ""


SUMMARY = Role(shows="summary")


def bundle(view: View, record: Record, role: Role | None = None) -> dict[str, Any]:
    data = view.bundle() | {RECORD_MIME: record.model_dump(mode="json", exclude={"resets"})}
    return data | {ROLE_MIME: role.model_dump()} if role else data


def role_of(output: Any) -> Role | None:
    with suppress(KeyError, TypeError, ValidationError):
        return Role.model_validate(output["data"][ROLE_MIME])
    return None


def read_notebook(path: Path) -> Json:
    try:
        if path.stat().st_size > MAX_NOTEBOOK_BYTES:
            raise LabError(
                f"{path.name} is over {MAX_NOTEBOOK_BYTES // 2**20} MB. Clear its largest outputs."
            )
        return parse_notebook(_between_saves(path), path.name)
    except OSError as error:
        raise LabError(f"Cannot read {path}: {error.strerror}.") from None


def _between_saves(path: Path) -> bytes:
    """Jupyter saves a notebook in place, and keeps the old one beside it until it has finished."""
    old_copy = path.with_name(f".~{path.name}")
    for _ in range(_SAVE_WAITS):
        was_saving = os.path.lexists(old_copy)
        content = path.read_bytes()
        if not (was_saving or os.path.lexists(old_copy)):
            break
        time.sleep(0.05)
    return content


def parse_notebook(content: bytes, name: str) -> Json:
    try:
        notebook = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise LabError(f"{name} is not a notebook: it is not valid JSON ({error}).") from None
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise LabError(f"{name} is not a notebook: it has no list of cells.")
    return notebook


def source_of(cell: Json) -> str:
    return _joined(cell.get("source"))


def _joined(text: Any) -> str:
    return "".join(map(str, text)) if isinstance(text, list) else str(text or "")


def code_cells(cells: Iterable[Json | None]) -> list[Json]:
    return [cell for cell in cells if cell and cell.get("cell_type") == "code"]


def lab_started_by(notebook: Json) -> str | None:
    code = map(source_of, code_cells(notebook["cells"]))
    return next((found[1] for source in code if (found := START_CALL.search(source))), None)


def records_in(notebook: Json) -> Iterator[Record]:
    return (record for record, _ in _outputs_in(notebook))


def passes_shown_in(notebook: Json, lab: Lab) -> set[str]:
    """The exercises that a check's output or the summary shows as passed."""
    headings = {passed_heading(exercise): exercise.id for exercise in lab.exercises}
    shown = set()
    for record, text in _outputs_in(notebook):
        if record.lab == lab.id:
            shown |= {*record.passed, headings.get(text.partition("\n")[0], "")}
    return shown & {exercise.id for exercise in lab.exercises}


def shares_shown_in(notebook: Json, lab: Lab) -> dict[str, float]:
    """The best share that a check's output or the summary shows for each exercise that it does not pass."""
    records = [record for record in records_in(notebook) if record.lab == lab.id]
    return {
        exercise.id: max(shares)
        for exercise in lab.exercises
        if (shares := [share for one in records for share in one.shares.get(exercise.id, {}).values()])
    }


def _outputs_in(notebook: Json) -> Iterator[tuple[Record, str]]:
    """The record and the plain text of each output that labkit made."""
    for cell in notebook["cells"]:
        outputs = cell.get("outputs")
        for output in outputs if isinstance(outputs, list) else []:
            with suppress(KeyError, TypeError, ValidationError):
                data = output["data"]
                yield Record.model_validate(data[RECORD_MIME]), _joined(data.get("text/plain"))


def predictions_in(notebook: Json, lab_id: str) -> dict[str, Prediction]:
    """The earliest lock of each question."""
    found = [
        item for record in records_in(notebook) if record.lab == lab_id for item in record.predictions.items()
    ]
    return dict(sorted(found, key=lambda item: item[1].locked_at, reverse=True))
