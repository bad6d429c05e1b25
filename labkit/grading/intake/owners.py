"""Tells whether the notebooks in one folder are one person's, and which of them labkit wrote."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from labkit.course.catalog import Entry
from labkit.errors import LabError
from labkit.grading import lms
from labkit.grading.intake.files import (
    MAX_STUDENT_BYTES,
    File,
    has_marker,
    in_zip,
    manifest_in,
    paths_of,
)
from labkit.grading.intake.notebooks import Cell, code_cells, edited, lab_named_by, lab_of, read
from labkit.notebook import saved
from labkit.workspace.ownership import made_here

# What people and editors add to the name of their own copy. Any other word may be a student's name.
_COPY_WORD = re.compile(
    r"(?<![^\W_])((copy|untitled|backups?|old|try|draft|version|v)[ _-]?\d*|of|my|mine|bak|new|final|scratch"
    r"|solved|labs?|runs?|submission)(?![^\W_])"
)
_JUPYTERS_COPY = re.compile(r"-Copy\d+(?=\.ipynb$)")
_DOES_A_LAB = re.compile(r"\blab\.(ask|check)\(")


@dataclass(frozen=True)
class _Notebook:
    lab: str | None
    damaged: bool = False
    scratch: bool = False  # It starts a lab, and has none of its questions or exercises.
    untouched: bool = False  # Its cells are as labkit wrote it here, and it holds no prediction.


class Contents:
    """What a folder or zip holds. `folder` is given if it is a folder on this machine."""

    def __init__(self, files: list[File], labs: Mapping[str, Entry], folder: Path | None = None) -> None:
        self.files, self._labs = files, labs
        self._made_here = folder is not None and made_here(folder)
        self._read: dict[File, list[_Notebook]] = {}
        self._written = manifest_in(files).notebooks

    @cached_property
    def one_person(self) -> bool:
        work = [file for file in self.files if file.is_work]
        on_top = [file for file in work if len(file.path.parts) == 1]
        if not on_top or lms.is_download(paths_of(self.files), self._labs):
            return False
        if has_marker(self.files):
            return not self._holds_classmates()
        if len(on_top) < len(work) or any(file.kind == "zip" for file in on_top):
            return False
        if all(lms.recognise(file.path, self._labs) for file in on_top):
            return False
        named_as_labs = any(lab_named_by(file, self._labs) for file in on_top)
        names: dict[str, str] = {}
        for file in on_top:
            (notebook,), name = self._notebooks(file), _JUPYTERS_COPY.sub("", file.path.name)
            if notebook.damaged and len(on_top) > 1 and not named_as_labs:  # It may be a classmate's.
                return False
            if notebook.lab and names.setdefault(notebook.lab, name) != name:
                return False
        return True

    @property
    def doubtful(self) -> list[str]:
        """The names that may be other people's, when all of this is taken as one person's."""
        labels = {name: label for name, label, _, _ in self._named_labs()}
        several = len(set(labels.values())) + self._owner_has_worked > 1
        unread = has_marker(self.files) and any(name.lower().endswith(".zip") for name in labels)
        return list(labels) if several or unread else []

    @property
    def labkit_files(self) -> list[File]:
        return [file for file in self.files if file.path.parts[0] == ".labkit"]

    def from_labkit(self, file: File) -> bool:
        """Whether it is one of the workspace's labs, according to a manifest that anyone can edit."""
        return str(file.path) in self._written

    def is_untouched(self, file: File) -> bool:
        return self.from_labkit(file) and all(one.untouched for one in self._notebooks(file))

    def may_be_a_lab(self, file: File) -> bool:
        """Whether it is a lab, or holds one, or cannot be read and so may be one."""
        return any(one.lab or one.damaged for one in self._notebooks(file))

    def is_yours(self, file: File) -> bool:
        """Whether labkit wrote it into this folder, and not into one that was copied here."""
        return self._made_here and self.from_labkit(file) and not self._written[str(file.path)].elsewhere

    def holds_a_lab(self, file: File) -> bool:
        return any(one.lab for one in self._notebooks(file))

    def _holds_classmates(self) -> bool:
        """Two names on one lab mean two people. If the owner has done no work, any two names do."""
        names, labels = defaultdict(set), set()
        for name, label, file, notebook in self._named_labs():
            if self._owner_has_worked and (notebook.scratch or (file.kind == "zip" and self._made_here)):
                continue  # These are a learner's experiments, and what they have handed in before.
            names[notebook.lab].add(name)
            labels.add(re.sub(r"\d", "", label))
            if notebook.lab and len(names[notebook.lab]) > 1:
                return True
        return self._made_here and len(labels) > 1 and not self._owner_has_worked

    def _named_labs(self) -> Iterator[tuple[str, str, File, _Notebook]]:
        """Each lab that is under a name which could be a person's, with that name and its label."""
        for file in self.files:
            if file.is_work and (label := self._label(file)):
                for notebook in self._notebooks(file):
                    if notebook.lab or notebook.damaged:
                        yield file.path.parts[0], label, file, notebook

    @cached_property
    def _owner_has_worked(self) -> bool:
        return any(
            one.lab and not one.untouched
            for file in self.files
            if file.kind == "ipynb" and not self._label(file)
            for one in self._notebooks(file)
        )

    def _label(self, file: File) -> str:
        """The top-level name without the words for a lab or a copy, such as `alice`. It may be empty."""
        name = file.path.parts[0]
        if self.from_labkit(file):
            return ""
        if self._written and any(name == entry.notebook.name for entry in self._labs.values()):
            return "(a lab that was here before labkit wrote the others)"
        name = re.sub(r"\.(zip|ipynb(\.json|\.txt)?)$", "", name.lower())
        for entry in self._labs.values():
            number, _, title = entry.notebook.stem.lower().partition("_")
            number = rf"(?<!\d){number.replace('.', '[._-]')}(?!\d)"
            name = re.sub(rf"{number}([ _-]*{re.escape(title)})?|^{re.escape(title)}$", " ", name)
        return re.sub(r"[\W_]", "", _COPY_WORD.sub("", name))

    def _notebooks(self, file: File) -> list[_Notebook]:
        """The notebook that a file is, or those that a zip holds."""
        if file not in self._read:
            members = [file]
            if file.kind == "zip":
                with suppress(LabError):
                    members = in_zip(file.read(MAX_STUDENT_BYTES), file.path.name, MAX_STUDENT_BYTES)
            self._read[file] = [self._summary(member) for member in members if member.kind == "ipynb"]
        return self._read[file]

    def _summary(self, file: File) -> _Notebook:
        try:
            notebook = read(file)
            lab, cells = lab_of(notebook, self._labs), code_cells(notebook)
        except LabError:
            return _Notebook(None, damaged=True)
        written = self._written.get(str(file.path))
        # Text cells count here too: a note in one shows that somebody worked in this folder.
        sources = enumerate(map(saved.source_of, notebook["cells"]), 1)
        all_cells = [Cell(number, source) for number, source in sources if source.strip()]
        untouched = written is not None and not edited(all_cells, written.cells)
        return _Notebook(
            lab,
            scratch=not any(_DOES_A_LAB.search(cell.source) for cell in cells),
            untouched=untouched and not saved.predictions_in(notebook, lab or ""),
        )
