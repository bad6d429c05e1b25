"""Writes labs into a workspace, updates them and resets them, without ever losing a learner's work."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import nbformat
from pydantic import BaseModel, ValidationError

from labkit.course.catalog import Entry
from labkit.course.editions import learner_edition, solved_edition
from labkit.errors import LabError
from labkit.files import digest, new_kept_folder, write_atomically
from labkit.notebook import saved
from labkit.notebook.ledger import Ledger
from labkit.workspace.merge import exercise_in, fingerprints, merge
from labkit.workspace.ownership import claim

Outcome = Literal["written", "current", "updated", "merged", "left alone"]


class _Written(BaseModel):
    file: str
    cells: dict[str, str]
    solved: bool


class _Manifest(BaseModel):
    """Each notebook as labkit last wrote it."""

    version: Literal[1] = 1
    notebooks: dict[str, _Written] = {}
    modules: dict[str, str] = {}


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._manifest_path = folder / ".labkit" / "workspace.json"
        self._manifest = _Manifest()
        if self._manifest_path.exists():
            try:
                self._manifest = _Manifest.model_validate_json(self._manifest_path.read_bytes())
            except ValidationError:
                raise LabError(
                    f"{self._manifest_path} is damaged or from a newer labkit. Upgrade, or delete it: "
                    "your notebooks and predictions are kept elsewhere."
                ) from None

    def install(
        self, labs: Iterable[Entry], *, solved: bool = False, merging: bool = False
    ) -> dict[str, Outcome]:
        """Add and update labs. A changed one is left alone or, with `merging`, keeps its edits."""
        self._manifest_path.parent.mkdir(parents=True, exist_ok=True)
        claim(self.folder)
        return {entry.notebook.name: self._install(entry, solved, merging) for entry in labs}

    def reset(self, entry: Entry, exercise_id: str | None = None) -> Path:
        """Put back one exercise's starter, or a whole lab. Returns the folder that holds the old work."""
        if entry.own_module:
            raise LabError(f"Lab {entry.id} is your instructor's. Take a new copy of it from the handout.")
        path, edition = self.folder / entry.notebook.name, learner_edition(entry)
        if not path.exists():
            raise LabError(f"There is no {path}. Name your workspace with --dir.")
        ledger = Ledger(self.folder, entry.id)
        if exercise_id is None:
            kept = self._keep_aside(path, ledger.path)
            ledger.path.unlink(missing_ok=True)
            self._write(path, edition, edition, solved=False)
            return kept
        name = entry.lab.exercise(exercise_id).id
        notebook = saved.read_notebook(path)
        starter = next(cell for cell in edition.cells if exercise_in(cell) == name)
        kept = self._keep_aside(path, ledger.path)
        places = [index for index, cell in enumerate(notebook["cells"]) if exercise_in(cell) == name]
        notebook["cells"] = [cell for cell in notebook["cells"] if exercise_in(cell) != name]
        notebook["cells"].insert(places[0] if places else len(notebook["cells"]), starter)
        write_atomically(path, encode(notebook))
        ledger.note_verdict(name, passed=False)
        return kept

    def _install(self, entry: Entry, solved: bool, merging: bool) -> Outcome:
        path, before = self.folder / entry.notebook.name, self._manifest.notebooks.get(entry.notebook.name)
        if merging and before:
            solved = before.solved
        edition = solved_edition(entry) if solved else learner_edition(entry)
        if entry.own_module and not self._install_module(entry.own_module):
            return "left alone"
        if not path.exists():
            self._write(path, edition, edition, solved)
            return "written"
        on_disk = digest(path.read_bytes())
        if on_disk == digest(encode(edition)):
            if before is None:
                self._write(path, edition, edition, solved)
            return "current"
        if before and on_disk == before.file:
            self._write(path, edition, edition, solved)
            return "updated"
        if not (merging and before) or before.cells == fingerprints(edition.cells):
            return "left alone"
        try:
            theirs = saved.read_notebook(path)
        except LabError:
            return "left alone"
        self._keep_aside(path)
        Ledger(self.folder, entry.id).lock(saved.predictions_in(theirs, entry.id))
        self._write(
            path, theirs | {"cells": merge(before.cells, theirs["cells"], edition.cells)}, edition, solved
        )
        return "merged"

    def _install_module(self, source: Path) -> bool:
        """An instructor's lab needs its module beside it."""
        path, content = self.folder / source.name, source.read_bytes()
        ours = (digest(content), self._manifest.modules.get(path.name))
        if path.exists() and digest(path.read_bytes()) not in ours:
            return False
        write_atomically(path, content)
        self._manifest.modules[path.name] = digest(content)
        self._save_manifest()
        return True

    def _write(self, path: Path, notebook: dict[str, Any], edition: dict[str, Any], solved: bool) -> None:
        write_atomically(path, encode(notebook))
        written = _Written(file=digest(encode(edition)), cells=fingerprints(edition["cells"]), solved=solved)
        self._manifest.notebooks[path.name] = written
        self._save_manifest()

    def _save_manifest(self) -> None:
        self._manifest_path.parent.mkdir(exist_ok=True)
        write_atomically(self._manifest_path, self._manifest.model_dump_json(indent=1).encode())

    def _keep_aside(self, *paths: Path) -> Path:
        kept = new_kept_folder(self.folder)
        for path in filter(Path.exists, paths):
            shutil.copy2(path, kept)
        return kept


def encode(notebook: dict[str, Any]) -> bytes:
    return nbformat.v4.writes(nbformat.v4.reads(json.dumps(notebook))).encode() + b"\n"
