"""The files that travel from an instructor to a student: `get_labs.ipynb` and `.labkit/handout/`.

They say which labs to write, and hold a clean copy of each of the instructor's own. A student's labkit only
reads them. So a pull, or a newer zip, never meets a file that holds the student's work.
"""

import io
import os
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

import nbformat
from pydantic import BaseModel, ValidationError

from labkit.course.catalog import NOTEBOOKS, Entry, entries, handed_out
from labkit.course.editions import learner_edition
from labkit.course.lab import Lab
from labkit.errors import LabError
from labkit.files import write_atomically

HANDOUT = Path(".labkit", "handout")
GET_LABS = "get_labs.ipynb"
ALL = "all"  # In a list of labs: every bundled lab, also those of a later labkit.
_HEADING = f"# The labs of this handout, one on each line. `{ALL}` means every lab that comes with labkit."


class Outline(BaseModel):
    """Enough of a lab to show its totals and its buttons, without running an instructor's module."""

    version: Literal[1] = 1
    title: str
    minutes: int
    questions: list[str]
    exercises: dict[str, str]  # The title of each, by its id.

    @classmethod
    def of(cls, lab: Lab) -> Self:
        return cls(
            title=lab.title,
            minutes=lab.minutes,
            questions=[question.id for question in lab.questions],
            exercises={exercise.id: exercise.title for exercise in lab.exercises},
        )


class Handout:
    def __init__(self, workspace: Path) -> None:
        self._workspace, self._folder = workspace, workspace / HANDOUT
        self.list_file = self._folder / "labs.txt"

    def listed(self) -> list[str] | None:
        """None if the workspace is no handout."""
        if not self.list_file.exists():
            return None
        lines = self.list_file.read_text("utf-8-sig", "replace").splitlines()
        return [word for line in lines for word in line.partition("#")[0].split()]

    def add(self, lab_ids: Iterable[str]) -> None:
        listed = self.listed()
        new = [lab_id for lab_id in dict.fromkeys(lab_ids) if lab_id not in (listed or [])]
        if new or listed is None:
            before = _HEADING if listed is None else self.list_file.read_text("utf-8-sig", "replace")
            _write(self.list_file, "\n".join([*before.splitlines(), *new, ""]).encode())
        # Students run this page and save it. A new edition of it would conflict with their copy.
        if not os.path.lexists(page := self._workspace / GET_LABS):
            _write(page, (NOTEBOOKS / GET_LABS).read_bytes())

    def own_labs(self) -> dict[str, Entry]:
        found = handed_out(self._folder).items()
        return {key: entry for key, entry in found if entry.notebook.is_file() and key not in entries()}

    def store(self, labs: Iterable[Entry]) -> None:
        """Copies only what students may see. A lab that does not load stops it before any file changes."""
        files: dict[Path, bytes | None] = {}
        stored = self.own_labs()
        for entry in labs:
            assert entry.own_module
            if not entry.notebook.is_file():
                raise LabError(f"{entry.own_module} has no notebook {entry.notebook.name} beside it.")
            if (old := stored.get(entry.id, entry).notebook.name) != entry.notebook.name:
                raise LabError(
                    f"Lab {entry.id} was handed out as {old}, and students' work is under that name. "
                    f"Give {entry.notebook.name} its old name, or a new number."
                )
            copy, variants = self._folder / entry.notebook.name, variants_name(entry)
            files[copy] = f"{nbformat.writes(learner_edition(entry))}\n".encode()
            files[copy.with_suffix(".py")] = entry.own_module.read_bytes()
            files[copy.with_suffix(".json")] = f"{Outline.of(entry.lab).model_dump_json(indent=1)}\n".encode()
            source = entry.notebook.parent / variants
            files[self._folder / variants] = source.read_bytes() if source.exists() else None
        for path, content in files.items():
            if content is None:
                path.unlink(missing_ok=True)
            else:
                _write(path, content)

    def outline(self, lab_id: str) -> Outline | None:
        """None for an instructor's lab that came without a handout."""
        if lab_id in entries():
            return Outline.of(entries()[lab_id].lab)
        with suppress(KeyError, OSError, ValidationError):
            stored = self.own_labs()[lab_id].notebook.with_suffix(".json")
            return Outline.model_validate_json(stored.read_bytes())
        return None

    def zipped(self) -> bytes:
        content, top = io.BytesIO(), Path(self._workspace.resolve().name)
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.write(NOTEBOOKS / GET_LABS, top / GET_LABS)
            for path in sorted(filter(Path.is_file, self._folder.rglob("*"))):
                archive.write(path, top / path.relative_to(self._workspace))
        return content.getvalue()


def variants_name(entry: Entry) -> Path:
    """Where the review looks for a lab's variants, from the folder of its notebook."""
    return Path("variants", f"{entry.notebook.stem}.yaml")


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)
