"""Presents folders and zips as lists of files that are read on demand."""

import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO

from pydantic import ValidationError

from labkit.errors import LabError
from labkit.grading import lms
from labkit.grading.results import MARKS_FILE, RUNS_FOLDER
from labkit.grading.text import readable
from labkit.workspace.folder import MANIFEST
from labkit.workspace.manifest import Manifest

MB = 2**20
MAX_FILES = 100_000
MAX_CLASS_BYTES = 4096 * MB
MAX_STUDENT_BYTES = 256 * MB  # What the zips inside a class may expand to, for one student.
_IGNORED = {"__MACOSX", "__pycache__", "node_modules", "site-packages", "venv"}
_WRITTEN_BY_GRADE = {MARKS_FILE, "grades.csv", "junit.xml", "summary.md", "report.html", "feedback"}
_WRITTEN_BY_GRADE |= {name for system in lms.SYSTEMS for name in (system.gradebook, system.folder) if name}
_UTF8_NAME = 0x800
EMPTY_FOLDER = "(empty folder)"  # A placeholder file, so that a student with no files still gets a row.
WORKSPACE_MARKER = PurePosixPath(MANIFEST.as_posix())


@dataclass(frozen=True)
class File:
    path: PurePosixPath
    size: int
    opener: Callable[[], IO[bytes]]

    @property
    def kind(self) -> str:
        """The extension. Browsers save a notebook as `.ipynb.json` or `.ipynb.txt`, so those are `ipynb`."""
        name = self.path.name.lower()
        return "ipynb" if re.search(r"\.ipynb(\.json|\.txt)?$", name) else self.path.suffix.lower()[1:]

    @property
    def is_work(self) -> bool:
        return self.kind in ("ipynb", "zip")

    def at(self, *parts: str | PurePosixPath) -> "File":
        return replace(self, path=PurePosixPath(*parts))

    def read(self, most: int) -> bytes:
        try:
            with self.opener() as stream:
                content = stream.read(most + 1) if self.size <= most else b""
        except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
            cause = (
                "it has a password" if "password" in str(error) else getattr(error, "strerror", 0) or error
            )
            raise LabError(f"Cannot read {self.path.name}: {cause}.") from None
        if max(self.size, len(content)) > most:
            raise LabError(f"{self.path.name} is over {most // MB} MB, the limit for such a file.")
        return content


def single(path: Path) -> File:
    return File(PurePosixPath(tidy(path.name)), path.stat().st_size, partial(_open, path))


def in_folder(root: Path, left_out: Collection[Path] = ()) -> list[File]:
    found = []
    for count, (path, size, problem) in enumerate(_walk(root.resolve(), {p.resolve() for p in left_out})):
        if count == MAX_FILES:
            raise LabError(f"{root} holds over {MAX_FILES:,} files. Name the folder of submissions itself.")
        name = PurePosixPath(tidy(path.relative_to(root.resolve()).as_posix()))
        if _wanted(name):
            found.append(File(name, size, partial(_open, path, problem)))
    return found


def in_zip(source: Path | bytes, name: str, most: int) -> list[File]:
    """Reads only the zip's index, so a bad one is refused before anything is expanded."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise LabError(f"{name} is not a zip file, or is cut short. Download it again.") from None
    members = archive.infolist()
    if len(members) > MAX_FILES:
        raise LabError(f"{name} holds over {MAX_FILES:,} files, so it was refused.")
    if sum(member.file_size for member in members) > most:
        raise LabError(f"{name} expands to over {most // MB:,} MB, so it was refused.")
    found, folders = [], set()
    for member in members:
        path = PurePosixPath(tidy(_name_of(member).replace("\\", "/")))
        if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:/", str(path)):
            raise LabError(f"{name} was refused: its entry {str(path)!r} points outside the archive.")
        is_folder = member.filename.endswith(("/", "\\"))
        if path.parts and not is_folder and _wanted(path):
            found.append(File(path, member.file_size, partial(_open_member, archive, member)))
        else:  # A student's folder is at the top, or one below it.
            above = path.parts if is_folder else path.parts[:-1]
            folders.add(tuple(takewhile(lambda part: _wanted(PurePosixPath(part)), above[:2])))
    folders -= {file.path.parts[:depth] for file in found for depth in (1, 2)} | {()}
    found += [
        File(PurePosixPath(*parts, EMPTY_FOLDER), 0, partial(_refuse, "it is empty")) for parts in folders
    ]
    return sorted(found, key=lambda file: file.path)


def manifest_in(files: list[File], folder: PurePosixPath | str = "") -> Manifest:
    """The list of what labkit wrote into `folder`. Anyone can edit it, so it proves nothing."""
    for file in files:
        if file.path == folder / WORKSPACE_MARKER:
            with suppress(LabError, ValidationError):
                return Manifest.model_validate_json(file.read(4 * MB))
    return Manifest()


def paths_of(files: list[File]) -> list[PurePosixPath]:
    return [file.path for file in files]


def has_marker(files: list[File]) -> bool:
    """Whether labkit made this folder. A ledger alone shows only that a notebook was once run there."""
    return any(file.path == WORKSPACE_MARKER for file in files)


def tidy(name: str) -> str:
    """macOS writes an accent as a separate character, and the same student must stay one student."""
    return readable(unicodedata.normalize("NFC", name))


def _wanted(path: PurePosixPath) -> bool:
    if path.parts.count(".labkit") > 1:  # Kept work that was run in its own folder.
        return False
    if ".labkit" in path.parts:
        return path.parts[-3:-1] == (".labkit", "ledger") or path.parts[-2:] == (".labkit", "workspace.json")
    return not any(map(_is_ignored, path.parts))


def _is_ignored(name: str) -> bool:
    return name in _IGNORED or (name.startswith(".") and name != ".labkit")


def _walk(folder: Path, left_out: set[Path]) -> Iterator[tuple[Path, int, str]]:
    """Links are never followed: a student's repository could link to any file of the instructor's."""
    pending = [folder]
    while pending:
        current = pending.pop()
        try:
            entries = sorted(os.scandir(current), key=lambda entry: entry.name)
        except OSError as error:
            if current == folder:
                raise
            yield current / "its folder.ipynb", 0, str(error.strerror)
            continue
        names = {entry.name for entry in entries}
        reports = _WRITTEN_BY_GRADE if {MARKS_FILE, "grades.csv"} <= names else set()
        if current != folder and all(map(_is_ignored, names)) and RUNS_FOLDER not in names:
            yield current / EMPTY_FOLDER, 0, "it is empty"
        for entry in entries:
            path = Path(entry.path)
            if _is_ignored(entry.name) or path in left_out or entry.name in reports:
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append(path)
            elif entry.is_file(follow_symlinks=False):
                yield path, entry.stat().st_size, ""
            else:
                yield path / "a link.ipynb" if entry.is_dir() else path, 0, "it is a link, not a file"


def _name_of(member: zipfile.ZipInfo) -> str:
    if not member.flag_bits & _UTF8_NAME:  # macOS and Canvas write UTF-8 without saying so.
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if stat.S_ISLNK(member.external_attr >> 16):
        return _refuse("it is a link, not a file")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return _refuse("it is not compressed with Deflate")  # The others cannot be read in small parts.
    return archive.open(member)


def _open(path: Path, problem: str = "") -> IO[bytes]:
    return _refuse(problem) if problem else path.open("rb")


def _refuse(problem: str) -> IO[bytes]:
    raise OSError(problem)
