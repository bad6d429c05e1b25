"""Finds the labs. `5.3_a2a_gateway.ipynb` is lab 5.3, and its module is `labkit.labs.a2a_gateway`."""

import importlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import labkit
from labkit.course.lab import Lab
from labkit.errors import unknown

_PACKAGE = Path(labkit.__file__).parent
# A wheel carries the notebooks inside the package; a checkout has them beside it.
NOTEBOOKS = _PACKAGE / "notebooks" if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent / "notebooks"


@dataclass(frozen=True)
class Entry:
    notebook: Path

    @property
    def id(self) -> str:
        return self.notebook.stem.partition("_")[0]

    @property
    def solution(self) -> Path:
        return self.notebook.parent / "solutions" / f"{self.notebook.stem}.yaml"

    @property
    def lab(self) -> Lab:
        lab: Lab = importlib.import_module(f"labkit.labs.{self.notebook.stem.partition('_')[2]}").LAB
        return lab


@cache
def entries() -> dict[str, Entry]:
    """Every lab by its id, in the course's order."""
    found = [Entry(path) for path in NOTEBOOKS.glob("[0-9]*.[0-9]*_*.ipynb")]
    return {entry.id: entry for entry in sorted(found, key=lambda entry: [*map(int, entry.id.split("."))])}


def find(lab_id: str) -> Entry:
    if lab_id not in entries():
        raise unknown("lab", lab_id, entries())
    return entries()[lab_id]
