"""One student's files, sorted into attempts at labs, predictions, and files that cannot be graded."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import combinations
from pathlib import PurePosixPath
from typing import Any

from pydantic import ValidationError

from labkit.course.catalog import Entry
from labkit.errors import LabError
from labkit.grading import lms
from labkit.grading.intake import notebooks
from labkit.grading.intake.companions import Companions, companions_of
from labkit.grading.intake.files import (
    EMPTY_FOLDER,
    MAX_STUDENT_BYTES,
    MB,
    File,
    has_marker,
    in_zip,
    manifest_in,
)
from labkit.notebook import saved
from labkit.notebook.ledger import LEDGER_FOLDER, Prediction, Record
from labkit.workspace.start_page import PAGES

MAX_NOTEBOOKS = 200
MAX_ZIPS = 40


@dataclass(frozen=True)
class Attempt:
    path: PurePosixPath
    cells: list[notebooks.Cell]
    changed: list[notebooks.Cell]  # Those that differ from the handout's.
    never_run: dict[str, int]  # The exercises that a Markdown or raw cell checks, with its number.


@dataclass
class LabWork:
    attempts: list[Attempt] = field(default_factory=list)
    locked: dict[str, Prediction] = field(default_factory=dict)
    typed: dict[str, Any] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    shown_as_passed: set[str] = field(default_factory=set)  # It earns nothing, but a zero must explain it.
    shares_shown: dict[str, float] = field(default_factory=dict)  # The same, for partial credit.
    has_record: bool = False  # Whether there is a ledger or a saved output, where predictions are kept.

    @property
    def begun(self) -> bool:
        """Whether a prediction was made or a code cell was changed. A damaged file may hold either."""
        changed = any(attempt.changed for attempt in self.attempts)
        return bool(self.locked or self.typed or self.problems or self.shown_as_passed or changed)

    @property
    def different_attempts(self) -> list[Attempt]:
        """Copies of the same code are one attempt. An untouched notebook is one only if there is no other."""
        return (
            list({tuple(one.cells): one for one in self.attempts if one.changed}.values())
            or self.attempts[:1]
        )

    @property
    def kept_apart(self) -> list[PurePosixPath]:
        """Two attempts that may be by different people: in folders side by side, or named so by an LMS."""
        for one, other in combinations((attempt.path for attempt in self.attempts), 2):
            if not (one.is_relative_to(other.parent) or other.is_relative_to(one.parent)):
                return [one, other]
            if lms.is_download([PurePosixPath(one.name), PurePosixPath(other.name)], ()):
                return [one, other]
        return []

    def lock(self, predictions: Mapping[str, Prediction]) -> None:
        for name, prediction in predictions.items():
            self.locked[name] = min(self.locked.get(name, prediction), prediction, key=lambda p: p.locked_at)


class Work:
    def __init__(self, files: list[File], labs: Mapping[str, Entry]) -> None:
        self.labs: dict[str, LabWork] = defaultdict(LabWork)
        self.problems: list[str] = []  # About files whose lab is unknown.
        self.not_labs: list[str] = []  # A note for each valid notebook that is not a lab.
        self._known, self._zips_left, self._bytes_left = labs, MAX_ZIPS, MAX_STUDENT_BYTES
        if has_marker(files) and any(file.kind == "ipynb" for file in files):
            files = [file for file in files if file.kind != "zip"]  # In a workspace, a zip is old work.
        self._files = list(self._expanded(files))
        self._manifest = cache(partial(manifest_in, self._files))
        found = [file for file in self._files if file.kind == "ipynb"]
        if len(found) > MAX_NOTEBOOKS:
            self.problems.append(f"There are over {MAX_NOTEBOOKS} notebooks, so none was read.")
            return
        for file in found:
            self._take_notebook(file)
        for file in self._files:
            if file.path.parts[-3:-1] == LEDGER_FOLDER.parts and file.kind == "json":
                self._take_ledger(file)
        if files and not (self.labs or self.problems):
            names = ", ".join([file.path.name for file in self._files if file.path.name != EMPTY_FOLDER][:5])
            cause = f"There is no notebook (.ipynb) here, only: {names}." if names else "The folder is empty."
            self.problems += self.not_labs or [cause]

    def companions(self, attempt: Attempt) -> Companions:
        folder = attempt.path.parent
        beside = [
            file.at(file.path.relative_to(folder))
            for file in self._files
            if ".labkit" not in file.path.parts and folder in file.path.parents and file.path != attempt.path
        ]
        return companions_of(attempt.cells, beside)

    def _expanded(self, files: list[File]) -> Iterator[File]:
        for file in files:
            if file.kind != "zip":
                yield file
                continue
            try:
                self._zips_left -= 1
                if self._zips_left < 0:
                    raise LabError(f"{file.path.name} was refused: there are over {MAX_ZIPS} zips.")
                members = in_zip(file.read(MAX_STUDENT_BYTES), file.path.name, MAX_STUDENT_BYTES)
                if (expanded := sum(member.size for member in members)) > self._bytes_left:
                    raise LabError(
                        f"With {file.path.name}, the zips expand to over {MAX_STUDENT_BYTES // MB} MB."
                    )
            except LabError as error:
                self.problems.append(str(error))
                continue
            self._bytes_left -= expanded
            yield from self._expanded([member.at(file.path, member.path) for member in members])

    def _take_notebook(self, file: File) -> None:
        try:
            notebook = notebooks.read(file)
            cells, lab_id = notebooks.code_cells(notebook), notebooks.lab_of(notebook, self._known)
        except LabError as error:
            named = notebooks.lab_named_by(file, self._known)
            (self.labs[named] if named else self).problems.append(str(error))
            return
        if lab_id is None:
            if file.path.name not in PAGES:
                self.not_labs.append(f"{file.path} is not one of the labs.")
        elif lab_id not in self._known:
            self.problems.append(f"{file.path} is lab {lab_id}, which is not bundled. Is --labs missing?")
        else:
            work = self.labs[lab_id]
            changed = self._changed(cells, self._known[lab_id], file.path.parent)
            work.attempts.append(
                Attempt(file.path, cells, changed, notebooks.checks_that_never_run(notebook))
            )
            work.lock(saved.predictions_in(notebook, lab_id))
            work.shown_as_passed |= saved.passes_shown_in(notebook, self._known[lab_id].lab)
            work.shares_shown |= saved.shares_shown_in(notebook, self._known[lab_id].lab)
            work.has_record |= any(saved.records_in(notebook))
            work.typed = notebooks.typed_answers(cells) | work.typed

    def _changed(
        self, cells: list[notebooks.Cell], entry: Entry, folder: PurePosixPath
    ) -> list[notebooks.Cell]:
        """A workspace may hold an earlier edition than today's. Its manifest knows that edition's cells."""
        written = self._manifest(folder).notebooks.get(entry.notebook.name)
        differing = [cell for cell in cells if cell.source not in notebooks.handout_of(entry)]
        return notebooks.edited(differing, written.cells) if written and not written.solved else differing

    def _take_ledger(self, file: File) -> None:
        if (work := self.labs.get(file.path.stem)) is None:
            return
        try:
            record = Record.model_validate_json(file.read(4 * MB).decode("utf-8-sig", "replace"))
        except (LabError, ValidationError):
            work.problems.append(f"{file.path} is damaged, so predictions come from the notebook alone.")
            return
        work.lock(record.predictions)
        work.shown_as_passed.update(record.passed)
        work.shares_shown |= {name: max(places.values(), default=0) for name, places in record.shares.items()}
        work.has_record = True
