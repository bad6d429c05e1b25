"""Writes files without losing any: a write is whole or not at all, and what it replaces is kept."""

import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

KEPT_FOLDER = Path(".labkit", "kept")
_WRITTEN = Path(".labkit", "written.json")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:  # A full disk names no file, and the user does not know the draft's name.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def new_kept_folder(folder: Path) -> Path:
    """An empty folder for copies of files that are about to be replaced."""
    (folder / KEPT_FOLDER).mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y-%m-%d-%H%M%S}-", dir=folder / KEPT_FOLDER))


class _Written(BaseModel):
    version: Literal[1] = 1
    files: dict[str, str] = {}  # The digest of each file as labkit last wrote it.


class OutputFolder:
    """A folder that a command writes into. Use it in a `with` block, and then show `notice` if it has one.

    A file that labkit did not write, or that was changed since, is copied aside before it is replaced.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._kept: list[str] = []
        self._kept_in: Path | None = None
        self._written = _Written()
        with suppress(FileNotFoundError, ValidationError):  # Without the list, every file is kept.
            self._written = _Written.model_validate_json((folder / _WRITTEN).read_bytes())
        self._listed = dict(self._written.files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._written.files != self._listed:
            (self.folder / _WRITTEN).parent.mkdir(exist_ok=True)
            write_atomically(self.folder / _WRITTEN, self._written.model_dump_json().encode())

    @property
    def notice(self) -> str:
        if not self._kept:
            return ""
        more = f" and {len(self._kept) - 5} more" if len(self._kept) > 5 else ""
        names = ", ".join(self._kept[:5])
        return f"Replaced {names}{more}. The earlier content was not labkit's, so it is in {self._kept_in}."

    def write(self, name: str, content: bytes) -> None:
        path = self.folder / name
        if not (path.is_file() and path.read_bytes() == content):
            self._keep_unless_ours(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, content)
        self._written.files[name] = digest(content)

    def remove(self, name: str) -> None:
        self._keep_unless_ours(name)
        (self.folder / name).unlink(missing_ok=True)
        self._written.files.pop(name, None)

    def _keep_unless_ours(self, name: str) -> None:
        path = self.folder / name
        if path.is_file() and digest(path.read_bytes()) != self._written.files.get(name):
            self._kept_in = self._kept_in or new_kept_folder(self.folder)
            (self._kept_in / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, self._kept_in / name)
            self._kept.append(name)
