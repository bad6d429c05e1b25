"""Writes labs into a workspace, updates them and resets them, without ever losing a learner's work."""

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

import nbformat
from pydantic import ValidationError

from labkit.course.catalog import NOTEBOOKS, Entry
from labkit.course.editions import learner_edition, solved_edition
from labkit.errors import LabError
from labkit.files import Backup, check_writable, digest, is_plain_file, write_atomically
from labkit.notebook import saved
from labkit.notebook.ledger import Ledger
from labkit.notebook.passes import Passes
from labkit.notebook.progress import current_outputs
from labkit.notebook.statements import Cell
from labkit.workspace.cells import fingerprints
from labkit.workspace.manifest import Manifest, NotebookRecord
from labkit.workspace.merge import merge
from labkit.workspace.ownership import claim, made_here
from labkit.workspace.renamed import move_passes
from labkit.workspace.reset import with_starter
from labkit.workspace.trust import write_keeping_trust
from stack.support.json_input import Json

MANIFEST = Path(".labkit", "workspace.json")
REVIEW_PAGE, GLOSSARY = "review.ipynb", "glossary.md"
InstallStatus = Literal["written", "current", "updated", "merged", "left alone"]


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.notices: list[str] = []  # What to tell the user, such as where their old files are.
        self.manifest = Manifest()
        if (folder / MANIFEST).exists():
            try:
                self.manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
            except ValidationError:
                raise LabError(
                    f"{folder / MANIFEST} is damaged or from a newer labkit. Upgrade, or delete it: "
                    "your notebooks and predictions are kept elsewhere."
                ) from None

    def install(
        self, labs: Iterable[Entry], *, solved: bool = False, merging: bool = False
    ) -> dict[str, InstallStatus]:
        """Add and update labs. A changed one is left alone or, with `merging`, keeps its edits."""
        if not made_here(self.folder):
            for written in self.manifest.notebooks.values():
                written.elsewhere = True
            self._save_manifest()
            claim(self.folder)
        with Backup(self.folder) as backup:
            return {entry.notebook.name: self._install(entry, solved, merging, backup) for entry in labs}

    def install_pages(self) -> None:
        """The review page and the glossary. One that was changed, or is not labkit's, is left alone."""
        for name in (REVIEW_PAGE, GLOSSARY):
            self._install_file(NOTEBOOKS / name)

    def reset(
        self,
        entry: Entry,
        exercise_id: str | None = None,
        file_name: str | None = None,
        write: Callable[[Path, bytes], None] = write_keeping_trust,
    ) -> Path:
        """Put back one exercise's starter, or a whole lab. Returns the folder that holds the old work.

        `file_name` is for a renamed lab. An editor passes `write` to change its open document instead.
        """
        if entry.own_module:
            raise LabError(f"Lab {entry.id} is your instructor's. Take a new copy of it from the handout.")
        path, edition = self.folder / (file_name or entry.notebook.name), learner_edition(entry)
        if not path.exists():
            raise LabError(f"There is no {path}. Name your workspace with --dir.")
        ledger = Ledger(self.folder, entry.id)
        name = None if exercise_id is None else entry.lab.exercise(exercise_id).id
        theirs = saved.read_notebook(path) if name else None
        if theirs and name:
            cells = with_starter(name, theirs["cells"], edition.cells)
            encode(_with_cells(theirs, cells))  # A damaged notebook is refused before anything changes.
        for target in filter(Path.exists, (path, ledger.path, self.folder / MANIFEST)):
            check_writable(target)
        with Backup(self.folder) as backup:
            backup.keep(path)
            backup.keep(ledger.path)
            if theirs and name:
                self._save_predictions(theirs, entry, backup)
                Passes(ledger, path, saving=True).forget_exercise(name)
                ledger.note_reset([name])
                current = current_outputs(entry.lab, path)
                cells = [_without_pass(cell, name, entry, current) for cell in cells]
                write(path, encode(_with_cells(theirs, cells)))
            else:
                write(path, encode(edition))
                ledger.path.unlink(missing_ok=True)
                ledger.note_reset([exercise.id for exercise in entry.lab.exercises])
                if path.name == entry.notebook.name:
                    self._record(path, edition, solved=False)
        assert backup.path
        return backup.path

    def _install(self, entry: Entry, solved: bool, merging: bool, backup: Backup) -> InstallStatus:
        path, before = self.folder / entry.notebook.name, self.manifest.notebooks.get(entry.notebook.name)
        if merging and before:
            solved = before.solved
        edition = solved_edition(entry) if solved else learner_edition(entry)
        content, exists = encode(edition), os.path.lexists(path)
        if exists and (not is_plain_file(path) or path.samefile(entry.notebook)):
            return "left alone"
        if entry.own_module and not self._install_file(entry.own_module):
            return "left alone"
        on_disk = digest(path.read_bytes()) if exists else None
        if on_disk == digest(content):
            self._record(path, edition, solved)
            return "current"
        if not exists and (name := move_passes(self.folder, entry)):
            self.notices.append(f"Your work on lab {entry.id} is in {name}. {path.name} is a new copy.")
        if not exists or (before and on_disk == before.file):
            write_atomically(path, content)
            self._record(path, edition, solved)
            return "updated" if exists else "written"
        if not (merging and before) or before.cells == fingerprints(edition.cells):
            return "left alone"
        try:
            theirs = saved.read_notebook(path)
            merged = merge(before.cells, theirs["cells"], edition.cells)
            content = encode(_with_cells(theirs, merged.cells))
        except LabError:
            return "left alone"
        backup.keep(path)
        self._save_predictions(theirs, entry, backup)
        write_keeping_trust(path, content)
        self._record(path, edition, solved, before.elsewhere)
        self.notices.append(f"{path.name}: updated around your edits. The old file is in {backup.path}.")
        if merged.held_back:
            self.notices.append(
                f"{path.name}: your code could be affected by {merged.held_back} of the changes, so those "
                "were not made. Reset the whole lab to get them."
            )
        return "merged"

    def _install_file(self, source: Path) -> bool:
        """A file that is never merged, such as the module that an instructor's lab needs beside it."""
        path, content = self.folder / source.name, source.read_bytes()
        ours = (digest(content), self.manifest.modules.get(path.name))
        if os.path.lexists(path) and not (is_plain_file(path) and digest(path.read_bytes()) in ours):
            return False
        write_atomically(path, content)
        self.manifest.modules[path.name] = digest(content)
        self._save_manifest()
        return True

    def _save_predictions(self, notebook: Json, entry: Entry, backup: Backup) -> None:
        """The outputs of a cell that is about to be replaced may hold the only copy of a prediction."""
        ledger = Ledger(self.folder, entry.id)
        try:
            ledger.read()
        except LabError:
            backup.keep(ledger.path)
            ledger.path.unlink()
            self.notices.append(
                f"{ledger.path} could not be read, so it was moved to {backup.path}. "
                "Your predictions now come from the saved notebook."
            )
        if predictions := saved.predictions_in(notebook, entry.id):
            ledger.lock(predictions)

    def _record(self, path: Path, edition: Json, solved: bool, elsewhere: bool = False) -> None:
        cells = fingerprints(edition["cells"])
        written = NotebookRecord(
            file=digest(encode(edition)), cells=cells, solved=solved, elsewhere=elsewhere
        )
        if written != self.manifest.notebooks.get(path.name):
            self.manifest.notebooks[path.name] = written
            self._save_manifest()

    def _save_manifest(self) -> None:
        (self.folder / MANIFEST).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.folder / MANIFEST, self.manifest.model_dump_json(indent=1).encode())


def encode(notebook: Json) -> bytes:
    try:
        text = nbformat.v4.writes(nbformat.v4.reads(json.dumps(notebook)))
    except (AttributeError, TypeError, nbformat.ValidationError) as error:
        raise LabError(f"The notebook is damaged ({error!r}). Open it in JupyterLab and save it.") from None
    return text.encode(errors="backslashreplace") + b"\n"  # JSON spells a lone surrogate the same way.


def _without_pass(cell: Cell, name: str, entry: Entry, current: Json) -> Cell:
    """An old summary would go on showing the pass, and the grader would ask for a review."""
    if name not in saved.passes_shown_in({"cells": [cell]}, entry.lab):
        return cell
    if [saved.role_of(output) for output in cell["outputs"]] == [saved.SUMMARY]:
        return cell | {"outputs": [cell["outputs"][0] | {"data": current[saved.SUMMARY.shows]}]}
    return cell | {"outputs": [], "execution_count": None}


def _with_cells(notebook: Json, cells: list[Cell]) -> Json:
    return notebook | {"cells": cells, "nbformat_minor": 5}  # Cells have ids from format 4.5 on.
