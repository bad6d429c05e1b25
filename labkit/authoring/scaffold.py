"""Writes a new lab: a copy of the one in `template/`, with its own number, title and ids."""

import json
import re
import unicodedata
from contextlib import ExitStack
from pathlib import Path

from labkit.course import catalog
from labkit.errors import LabError
from labkit.workspace.folder import MANIFEST
from labkit.workspace.handout import Handout

TEMPLATE = Path(__file__).parent / "template"
_NUMBER, _TITLE, _NAME = "10.1", "Quota", "quota"  # The template's own.
_FILES = ("{}.ipynb", "{}.py", "solutions/{}.py", "solutions/{}.yaml", "variants/{}.yaml")
_FIRST_CHAPTER = 10  # Those before it are the bundled course's.


def write_lab(folder: Path, number: str | None = None, title: str | None = None) -> list[Path]:
    """Returns the files, the notebook first. It writes all of them or none, and replaces nothing."""
    is_for_students = (folder / MANIFEST).exists() or Handout(folder).listed() is not None
    if is_for_students and not (folder / "solutions").is_dir():
        raise LabError(f"{folder} is a workspace or a handout. Keep a lab's solutions in another folder.")
    # A lab that has lost some of its files still has its number.
    taken = {path.name.partition("_")[0] for file in _FILES for path in folder.glob(file.format("*_*"))}
    number = _next_number(taken) if number is None else number
    if not re.fullmatch(catalog.LAB_ID, number):
        raise LabError(f"{number!r} is not a lab's number. Give one such as {_next_number(taken)}.")
    if number in taken or number in catalog.entries():
        where = f"{folder} already has a" if number in taken else "There is a bundled"
        raise LabError(f"{where} lab {number}. The next free number is {_next_number(taken)}.")
    title = " ".join((title or "").split()) or _TITLE
    name = _as_name(title)
    prefix = _free_prefix(folder, name, number)
    written = []
    with ExitStack() as undo:
        for file in _FILES:
            path = folder / file.format(f"{number}_{name}")
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as output:
                undo.callback(path.unlink)
                output.write(_filled(file, number, title, prefix).encode())
            written.append(path)
        undo.pop_all()
    return written


def _next_number(taken: set[str]) -> str:
    numbers = [(int(found[1]), int(found[2])) for one in taken if (found := re.match(r"(\d+)\.(\d+)", one))]
    chapter, last = max([(_FIRST_CHAPTER, 0), *numbers])
    return f"{chapter}.{last + 1}"


def _as_name(title: str) -> str:
    """It goes into file names and Python names."""
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    name = "_".join(re.findall("[a-z0-9]+", plain))[:30].strip("_")
    return name if name[:1].isalpha() else f"lab_{name}".strip("_")


def _free_prefix(folder: Path, name: str, number: str) -> str:
    """The modules are read and not run, because one may be half written."""
    modules = [*folder.glob("*.py"), *(Path(catalog.__file__).parents[1] / "labs").rglob("*.py")]
    words = {word for path in modules for word in re.findall(r"\w+", path.read_text("utf-8", "replace"))}
    prefix = name
    while words.intersection(re.findall(r'\bid="(\w+)"', _filled("{}.py", number, _TITLE, prefix))):
        prefix += f"_{number.replace('.', '_')}"
    return prefix


def _filled(file: str, number: str, title: str, prefix: str) -> str:
    text = (TEMPLATE / file.format(f"{_NUMBER}_{_NAME}")).read_text("utf-8")
    # The title is always inside a string, of JSON or of Python. Both escape it in the same way.
    new = {_NUMBER: number, _TITLE: json.dumps(title, ensure_ascii=False)[1:-1], f"{_NAME}_": f"{prefix}_"}
    return re.sub("|".join(map(re.escape, new)), lambda found: new[found[0]], text)
