"""Writes labs into a workspace, updates them and resets them, without ever losing a learner's work."""

import json
import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Literal

import nbformat

from labkit.course.catalog import NOTEBOOKS, Entry, entries
from labkit.course.editions import learner_edition, solved_edition
from labkit.errors import LabError
from labkit.files import Backup, check_writable, digest, is_plain_file, write_atomically
from labkit.notebook import saved
from labkit.notebook.ledger import Ledger
from labkit.notebook.passes import Passes
from labkit.notebook.progress import current_outputs
from labkit.notebook.statements import Cell
from labkit.workspace import links
from labkit.workspace.cells import fingerprint, fingerprints
from labkit.workspace.choice import chosen_ids, labs_in
from labkit.workspace.git_ignore import ignore_own_work
from labkit.workspace.handout import ALL, Handout, variants_name
from labkit.workspace.manifest import MANIFEST, NotebookRecord, read_manifest
from labkit.workspace.merge import merge
from labkit.workspace.ownership import claim, made_here
from labkit.workspace.renamed import move_passes
from labkit.workspace.reset import with_starter
from labkit.workspace.trust import write_keeping_trust
from stack.support.json_input import Json

REVIEW_PAGE, GLOSSARY = "review.ipynb", "glossary.md"
_SEE_THE_GLOSSARY = f" If a word is new, see the [glossary]({GLOSSARY})."
InstallStatus = Literal["written", "current", "begun", "updated", "merged", "left alone"]


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.notices: list[str] = []  # What to tell the user, such as where their old files are.
        self.manifest = read_manifest(folder)

    def labs(self) -> dict[str, Entry]:
        return labs_in(self.folder, self.manifest)

    def choose(self, lab_ids: Collection[str], *, hands_out: bool) -> None:
        """Add labs to the choice. With `hands_out` they go into the handout, and otherwise they stay here."""
        handout, before = Handout(self.folder), chosen_ids(self.folder, self.manifest)
        if hands_out or self.manifest.hands_out:
            ignore_own_work(self.folder, hands_out)
        if self.manifest.labs is None and handout.listed() is None:
            self.manifest.labs = before if self.manifest.notebooks else []
            if lab_ids and ALL in self.manifest.labs and ALL not in lab_ids:
                self.notices.append(f"{self.folder} has every lab already, and keeps them.")
        if hands_out:
            handout.add(lab_ids)
        elif lab_ids:
            self.manifest.labs = list(dict.fromkeys([*(self.manifest.labs or []), *lab_ids]))
        self.manifest.hands_out = hands_out
        self._save_manifest()

    def can_write(self, entry: Entry, solved: bool = False) -> bool:
        """An instructor's lab needs its clean copy, and that has no solved edition."""
        if not entry.is_a_copy:
            return True
        before = self.manifest.notebooks.get(entry.notebook.name)
        return entry.notebook.parent != self.folder.resolve() and not (solved or (before and before.solved))

    def install(
        self, labs: Iterable[Entry], *, solved: bool = False, merging: bool = False
    ) -> dict[str, InstallStatus]:
        """Add and update labs. A changed one is left alone or, with `merging`, keeps its edits."""
        if not made_here(self.folder):
            for written in self.manifest.notebooks.values():
                written.elsewhere = True
            self._save_manifest()
            claim(self.folder)
        labs = list(labs)
        there = self._link_targets(*labs)
        with Backup(self.folder) as backup:
            return {one.notebook.name: self._install(one, solved, merging, there, backup) for one in labs}

    def install_pages(self) -> None:
        """The review page and the glossary. One that was changed, or is not labkit's, is left alone.

        An exam gets neither: the glossary is the bundled labs', and a review needs variants to ask.
        """
        there = self._link_targets()
        if GLOSSARY in there:
            glossary = links.with_links_only_to((NOTEBOOKS / GLOSSARY).read_text("utf-8"), there)
            self._install_file(Path(GLOSSARY), glossary.encode())
        if any((entry.notebook.parent / variants_name(entry)).exists() for entry in self.labs().values()):
            review = nbformat.read(NOTEBOOKS / REVIEW_PAGE, as_version=4)
            if GLOSSARY not in there:
                review.cells[0].source = review.cells[0].source.replace(_SEE_THE_GLOSSARY, "")
            self._install_file(Path(REVIEW_PAGE), encode(review))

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
        if entry.is_a_copy and entry.notebook.parent == self.folder.resolve():
            raise LabError(f"Lab {entry.id} came with no clean copy. Ask your instructor for a new handout.")
        path = self.folder / (file_name or entry.notebook.name)
        edition, unlinked = _edition(entry, False, self._link_targets(entry))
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
                    self._record(entry, edition, False, unlinked)
        assert backup.path
        return backup.path

    def _link_targets(self, *more: Entry) -> set[str]:
        labs = [*self.labs().values(), *more]
        names = {entry.notebook.name for entry in labs}
        return names | {GLOSSARY} if any(entry.id in entries() for entry in labs) else names

    def _install(
        self, entry: Entry, solved: bool, merging: bool, there: set[str], backup: Backup
    ) -> InstallStatus:
        path, before = self.folder / entry.notebook.name, self.manifest.notebooks.get(entry.notebook.name)
        if merging and before:
            solved = before.solved
        edition, unlinked = _edition(entry, solved, there)
        content, exists = encode(edition), os.path.lexists(path)
        if exists and (not is_plain_file(path) or path.samefile(entry.notebook)):
            return "left alone"
        if entry.own_module:
            if not self._install_file(Path(entry.own_module.name), entry.own_module.read_bytes()):
                return "left alone"
            if (variants := entry.notebook.parent / variants_name(entry)).exists():
                self._install_file(variants_name(entry), variants.read_bytes())
        on_disk = digest(path.read_bytes()) if exists else None
        if on_disk == digest(content):
            self._record(entry, edition, solved, unlinked)
            return "current"
        if not exists and (name := move_passes(self.folder, entry)):
            self.notices.append(f"Your work on lab {entry.id} is in {name}. {path.name} is a new copy.")
        if exists and before and on_disk != before.file and _was_only_opened(path, before):
            if before.cells == fingerprints(edition.cells):
                return "current"
            backup.keep(path)  # It may have a cell's tags, or other settings of the learner's.
            on_disk = before.file
        if not exists or (before and on_disk == before.file):
            write_atomically(path, content)
            self._record(entry, edition, solved, unlinked)
            return "updated" if exists else "written"
        if before is None:
            return "left alone"
        # A link to a lab that has come since is no reason to touch somebody's work.
        if before.cells == fingerprints(_edition(entry, solved, there - set(before.unlinked))[0].cells):
            return "begun"
        if not merging:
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
        self._record(entry, edition, solved, unlinked, before.elsewhere)
        self.notices.append(f"{path.name}: updated around your edits. The old file is in {backup.path}.")
        if merged.held_back:
            self.notices.append(
                f"{path.name}: your code could be affected by {merged.held_back} of the changes, so those "
                "were not made. Reset the whole lab to get them."
            )
        return "merged"

    def _install_file(self, name: Path, content: bytes) -> bool:
        """A file that is never merged, such as the module that an instructor's lab needs beside it."""
        path = self.folder / name
        ours = (digest(content), self.manifest.modules.get(name.as_posix()))
        if os.path.lexists(path) and not (is_plain_file(path) and digest(path.read_bytes()) in ours):
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
        self.manifest.modules[name.as_posix()] = digest(content)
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

    def _record(
        self, entry: Entry, edition: Json, solved: bool, unlinked: list[str], elsewhere: bool = False
    ) -> None:
        file, before = digest(encode(edition)), self.manifest.notebooks.get(entry.notebook.name)
        # Whoever sent this folder could have put any code into its clean copies.
        if entry.is_a_copy and (before is None or before.elsewhere or before.file != file):
            elsewhere = True
        cells = fingerprints(edition["cells"])
        written = NotebookRecord(
            file=file, cells=cells, solved=solved, elsewhere=elsewhere, unlinked=unlinked
        )
        if written != before:
            self.manifest.notebooks[entry.notebook.name] = written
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


def _edition(entry: Entry, solved: bool, there: set[str]) -> tuple[nbformat.NotebookNode, list[str]]:
    """It links only to what is `there`. Also returns the names that lost their links."""
    edition = solved_edition(entry) if solved else learner_edition(entry)
    absent = sorted(links.linked_from(edition) - there)
    links.unlink(edition, absent)
    return edition, absent


def _was_only_opened(path: Path, written: NotebookRecord) -> bool:
    """An editor that opens a notebook saves details such as Python's version, and that is nobody's work."""
    try:
        cells = saved.read_notebook(path)["cells"]
    except LabError:
        return False
    same = list(map(fingerprint, cells)) == list(written.cells.values())
    return same and not any(cell.get("outputs") for cell in cells)


def _without_pass(cell: Cell, name: str, entry: Entry, current: Json) -> Cell:
    """An old summary would go on showing the pass, and the grader would ask for a review."""
    alone = {"cells": [cell]}
    if name not in {*saved.passes_shown_in(alone, entry.lab), *saved.shares_shown_in(alone, entry.lab)}:
        return cell
    if [saved.role_of(output) for output in cell["outputs"]] == [saved.SUMMARY]:
        return cell | {"outputs": [cell["outputs"][0] | {"data": current[saved.SUMMARY.shows]}]}
    return cell | {"outputs": [], "execution_count": None}


def _with_cells(notebook: Json, cells: list[Cell]) -> Json:
    return notebook | {"cells": cells, "nbformat_minor": 5}  # Cells have ids from format 4.5 on.
