"""The files beside a notebook, which its cells may import, run or open."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from labkit.errors import LabError
from labkit.grading.intake import notebooks
from labkit.grading.intake.files import EMPTY_FOLDER, MB, File
from labkit.notebook.statements import magics_in, parse, without_magics

MAX_USED_BYTES = 32 * MB
MAX_OTHERS = 500
MAX_OTHER_BYTES = 8 * MB
_WITH_EXTENSION = re.compile(r".*\*.*\.\w+")


@dataclass
class Companions:
    used: list[str] = field(default_factory=list)  # Those that the code names.
    contents: dict[str, bytes] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)  # Those that are over a limit, or unreadable.


def companions_of(cells: Sequence[notebooks.Cell], beside: Sequence[File]) -> Companions:
    """The files that the code names come first. It may compute the names of others, so small ones follow."""
    used = files_used(cells, beside)
    others = {file for file in beside if file.kind != "ipynb" and file.path.name != EMPTY_FOLDER}.difference(
        used
    )
    found = Companions([str(file.path) for file in used])
    for files, most, bytes_left in ((used, len(used), MAX_USED_BYTES), (others, MAX_OTHERS, MAX_OTHER_BYTES)):
        for place, file in enumerate(sorted(files, key=lambda file: (file.size, file.path))):
            with suppress(LabError):
                if place < most:
                    found.contents[str(file.path)] = content = file.read(bytes_left)
                    bytes_left -= len(content)
                    continue
            found.left_out.append(str(file.path))
    return found


def files_used(cells: Sequence[notebooks.Cell], beside: Sequence[File]) -> list[File]:
    """The files that the cells name, and the files that those modules and notebooks name."""
    sources, names, used = [cell.source for cell in cells], set[str](), dict[File, None]()
    while sources and beside:
        names |= {
            part for source in sources for name in _names_in(source) for part in re.split(r"[/\\]", name)
        }
        # A pattern without an extension, such as the "*" of a CORS rule, would match every file.
        patterns = list(filter(_WITH_EXTENSION.fullmatch, names))
        found = [file for file in beside if file not in used and _is_named(file, names, patterns)]
        used |= dict.fromkeys(found)
        sources = [source for file in found for source in _code_of(file)]
    return list(used)


def _is_named(file: File, names: set[str], patterns: list[str]) -> bool:
    *folders, name = file.path.parts
    # A pattern such as `{name}.json`, or a word with no extension, would match private files by chance.
    specific = [pattern for pattern in patterns if folders or not pattern.startswith("*.")]
    named = (name in names and "." in name) or any(fnmatchcase(name, pattern) for pattern in specific)
    return names.issuperset(folders) and (named or (bool(folders) and name == "__init__.py"))


def _names_in(source: str) -> Iterator[str]:
    """Every text that could be a path, and the file and folder of every imported module."""
    for command in magics_in(source):
        yield from (name for word in re.split(r"""[\s"']+""", command) for name in (word, f"{word}.py"))
    tree = parse(source) or parse(without_magics(source))
    for node in ast.walk(tree) if tree else []:
        match node:
            case ast.Constant(value=str(text)) if len(text) < 300:
                yield text
            case ast.JoinedStr(values=parts):
                yield "".join(str(part.value) if isinstance(part, ast.Constant) else "*" for part in parts)
            case ast.alias(name=module) | ast.ImportFrom(module=str(module)):
                yield from (name for part in module.split(".") for name in (part, f"{part}.py"))


def _code_of(file: File) -> list[str]:
    with suppress(LabError):
        if file.kind == "ipynb":
            return [cell.source for cell in notebooks.code_cells(notebooks.read(file))]
        if file.kind == "py":
            return [file.read(MB).decode("utf-8-sig", "replace")]
    return []
