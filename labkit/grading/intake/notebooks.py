"""What a submitted notebook holds. Labs and answers are recognised by content alone."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from labkit.course.catalog import LAB_ID, Entry
from labkit.errors import LabError
from labkit.grading.intake.files import MB, File
from labkit.grading.text import readable
from labkit.notebook import saved
from labkit.notebook.statements import parse
from labkit.workspace.cells import fingerprint
from stack.support.json_input import Json

MAX_CODE_CELLS = 2000
MAX_CODE_MB = 4
# Colab's notebooks begin by installing the lab. Here it is installed, and nothing is displayed.
_PREPARATION = re.compile(r"^([%!](uv )?(pip3?|conda|mamba) install|%matplotlib)\b.*(?<!\\)$", re.MULTILINE)
_CHECK_LINE = re.compile(r"""^lab\.check\(\s*["'](\w+)["']""", re.MULTILINE)
_LAB_CALL = re.compile(r"""\.(?:check|ask|reveal)\(\s*["'](\w+)["']""")


@dataclass(frozen=True, order=True)
class Cell:
    number: int  # Counting every cell from 1, as an editor's status bar does.
    source: str

    def mentions(self, name: str) -> bool:
        return bool(re.search(rf"\b{re.escape(name)}\b", self.source))

    def __str__(self) -> str:
        first_line = readable(self.source.partition("\n")[0][:60])
        return f"Cell {self.number} (`{first_line}`)"


def read(file: File) -> Json:
    return saved.parse_notebook(file.read(saved.MAX_NOTEBOOK_BYTES), file.path.name)


def code_cells(notebook: Json) -> list[Cell]:
    cells = []
    for number, cell in enumerate(notebook["cells"], 1):
        if cell.get("cell_type") not in ("code", "markdown", "raw"):
            raise LabError(f"A notebook is damaged: its cell {number} is not code, Markdown or raw.")
        source = saved.source_of(cell).replace("\r\n", "\n").removeprefix("\ufeff")
        source = _PREPARATION.sub("", source).strip("\n").rstrip()
        if source and cell["cell_type"] == "code":
            cells.append(Cell(number, source))
    if len(cells) > MAX_CODE_CELLS or sum(len(cell.source) for cell in cells) > MAX_CODE_MB * MB:
        raise LabError(f"A notebook has over {MAX_CODE_CELLS:,} code cells or {MAX_CODE_MB} MB of code.")
    return cells


@cache
def handout_of(entry: Entry) -> frozenset[str]:
    """The source of each code cell as it is handed out today."""
    cells = [] if entry.is_a_copy else code_cells(saved.read_notebook(entry.notebook))
    return frozenset(cell.source for cell in cells)


def edited(cells: list[Cell], fingerprints: Mapping[str, str]) -> list[Cell]:
    """The cells that labkit did not write. `fingerprints` are from the workspace's manifest."""
    written = set(fingerprints.values())
    return [cell for cell in cells if fingerprint({"source": cell.source}) not in written]


def checks_that_never_run(notebook: Json) -> dict[str, int]:
    """The exercises that a Markdown or raw cell checks, each with that cell's number."""
    others = [(n, cell) for n, cell in enumerate(notebook["cells"], 1) if cell.get("cell_type") != "code"]
    return {name: number for number, cell in others for name in _CHECK_LINE.findall(saved.source_of(cell))}


def lab_of(notebook: Json, labs: Mapping[str, Entry]) -> str | None:
    """Finds the lab from the start call, then from the outputs, then from the ids that the code names."""
    if started := saved.lab_started_by(notebook):
        return started
    if record := next(saved.records_in(notebook), None):
        return readable(record.lab[:20])
    code = "\n".join(cell.source for cell in code_cells(notebook))
    named = {*_LAB_CALL.findall(code), *re.findall(r"(?m)^(?:def +)?(\w+) *[=(]", code)}
    shared = {
        lab.id: len(named & {*(q.id for q in lab.questions), *(e.id for e in lab.exercises)})
        for lab in (entry.lab for entry in (labs.values() if named else []))
    }
    return max(shared, key=shared.__getitem__) if any(shared.values()) else None


def lab_named_by(file: File, labs: Mapping[str, Entry]) -> str | None:
    """Guesses the lab from the file's name, for when its content cannot be read."""
    named = re.match(LAB_ID, file.path.name)
    return named[0] if named and named[0] in labs else None


def typed_answers(cells: list[Cell]) -> dict[str, Any]:
    """The last literal `answers = {...}`, which is papermill's if it injected one."""
    answers = {}
    for cell in cells:
        tree = parse(cell.source) if "answers" in cell.source else None
        for statement in tree.body if tree else []:
            match statement:
                case ast.Assign(targets=[ast.Name(id="answers")], value=ast.Dict(keys=[_, *_]) as value):
                    with suppress(ValueError, TypeError, RecursionError):
                        answers = {str(k).strip().lower(): v for k, v in ast.literal_eval(value).items()}
    return answers
