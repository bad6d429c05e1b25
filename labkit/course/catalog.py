"""Finds the labs. `5.3_a2a_gateway.ipynb` is lab 5.3, and its module is `labkit.labs.a2a_gateway`.

An instructor's own lab lives in any other folder, with its module beside it: `10.1_quota.py`.
"""

import importlib
import re
import sys
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from string import ascii_lowercase
from types import ModuleType

import labkit
from labkit.course.lab import Lab
from labkit.errors import LabError, unknown

_PACKAGE = Path(labkit.__file__).parent
# A wheel carries the notebooks inside the package; a checkout has them beside it.
NOTEBOOKS = _PACKAGE / "notebooks" if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent / "notebooks"
LAB_ID = r"[0-9]+\.[0-9]+[a-z]?"  # The course puts page 7.3b after 7.3.
_LAB_NAME = re.compile(f"{LAB_ID}_")


@dataclass(frozen=True)
class Entry:
    notebook: Path
    own_module: Path | None = None  # Only an instructor's own lab has one. It is handed out too.
    is_a_copy: bool = False  # Its notebook is a learner's, so it may differ from what was handed out.

    @property
    def id(self) -> str:
        return self.notebook.stem.partition("_")[0]

    @property
    def solution(self) -> Path:
        return self.notebook.parent / "solutions" / f"{self.notebook.stem}.yaml"

    @property
    def bundled_module(self) -> str:
        return f"labkit.labs.{self.notebook.stem.partition('_')[2]}"

    @property
    def private_checks(self) -> Path:
        """Where an own lab keeps the checks that only the grader runs."""
        return self.solution.with_suffix(".py")

    @property
    def lab(self) -> Lab:
        if self.own_module is None:
            return importlib.import_module(self.bundled_module).LAB
        module = module_from(self.own_module.read_text("utf-8-sig"), self.own_module.name)
        lab = getattr(module, "LAB", None)
        if not isinstance(lab, Lab) or lab.id != self.id:
            raise LabError(f'{self.own_module} must define LAB = Lab(id="{self.id}", ...).')
        return lab


@cache
def module_from(source: str, file_name: str) -> ModuleType:
    """Takes text rather than a path, because a grader's sandbox holds none of an instructor's files."""
    module = ModuleType(f"own_lab_{len(sys.modules)}")
    sys.modules[module.__name__] = module  # As after an import. `dataclass` looks for the module there.
    try:
        exec(compile(source, file_name, "exec"), vars(module))
    except Exception as error:
        raise LabError(f"{file_name} does not load: {type(error).__name__}: {error}") from None
    return module


@cache
def entries() -> dict[str, Entry]:
    """Every bundled lab by its id, in the course's order."""
    return _in_order([Entry(path) for path in NOTEBOOKS.glob("*.ipynb") if _LAB_NAME.match(path.name)])


def own_entries(folder: Path) -> dict[str, Entry]:
    """The labs that an instructor keeps in `folder`."""
    found = {lab_id: replace(entry, is_a_copy=False) for lab_id, entry in handed_out(folder).items()}
    if not found:
        raise LabError(f"{folder} holds no lab: a lab is a pair such as 10.1_quota.ipynb and 10.1_quota.py.")
    if taken := sorted(found.keys() & entries().keys()):
        raise LabError(f"{taken[0]} is the number of a bundled lab. Number your own from 10.1.")
    return found


def find(lab_id: str, folder: Path = Path()) -> Entry:
    """A bundled lab, or else an instructor's lab that was handed out in `folder`."""
    known = entries() if lab_id in entries() else entries() | handed_out(folder)
    if lab_id not in known:
        raise unknown("lab", lab_id, known)
    return known[lab_id]


def course_order(lab_id: str) -> tuple[int, int, str]:
    chapter, _, page = lab_id.rstrip(ascii_lowercase).partition(".")
    return int(chapter), int(page), lab_id.lstrip("0123456789.")


def handed_out(folder: Path) -> dict[str, Entry]:
    """Never call this on a submission: loading one of these labs runs its module."""
    modules = [path for path in folder.resolve().glob("*.py") if _LAB_NAME.match(path.name)]
    return _in_order([Entry(path.with_suffix(".ipynb"), path, is_a_copy=True) for path in modules])


def _in_order(labs: list[Entry]) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for entry in sorted(labs, key=lambda entry: course_order(entry.id)):
        if found.setdefault(entry.id, entry) is not entry:
            raise LabError(f"Two labs in {entry.notebook.parent} are numbered {entry.id}. Renumber one.")
    return found
