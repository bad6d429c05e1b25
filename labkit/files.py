"""Writes files without losing any: each write is atomic, and what it replaces is kept."""

import errno
import hashlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

KEPT_FOLDER = Path(".labkit", "kept")
_WRITTEN = Path(".labkit", "written.json")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def is_plain_file(path: Path) -> bool:
    """labkit writes no links, so a link is always someone else's."""
    return path.is_file() and not path.is_symlink()


def write_atomically(path: Path, content: bytes, durable: bool = True) -> None:
    """Waiting for the disk is slow. A file that can be made again need not be `durable`."""
    with _temporary_beside(path) as temporary:
        with temporary.open("xb") as file:
            if is_plain_file(path):
                shutil.copymode(path, temporary)  # A private file stays private.
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path)


def check_writable(path: Path) -> None:
    """Raise now what a write would raise later, so that slow work is not wasted."""
    if _is_stream(path):
        return
    _refuse_unless_replaceable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with _temporary_beside(path) as temporary:
        temporary.write_bytes(b"\n")


def write_output(path: Path, content: bytes) -> str:
    """Write the one file that a user named. Returns `OutputFolder.notice`."""
    if _is_stream(path):
        path.write_bytes(content)
        return ""
    target = Path(os.path.realpath(path)) if path.is_symlink() else path
    with OutputFolder(target.parent) as folder:
        folder.write(target.name, content)
    return folder.notice


class Backup:
    """Copies of files that are about to be replaced. An error inside its `with` block says where they are."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.names: list[str] = []
        self.path: Path | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error and self.names:
            error.add_note(f"The earlier content of {self} is in {self.path}.")

    def __str__(self) -> str:
        more = f" and {len(self.names) - 5} more" if len(self.names) > 5 else ""
        return ", ".join(self.names[:5]) + more

    def keep(self, source: Path, name: str | None = None) -> None:
        """Does nothing if there is no such file."""
        name = name or source.name
        if not os.path.lexists(source) or name in self.names:
            return
        _refuse_unless_replaceable(source)
        if self.path is None:
            (kept := self._folder / KEPT_FOLDER).mkdir(parents=True, exist_ok=True)
            self.path = kept / Path(tempfile.mkdtemp(prefix=f"{datetime.now():%F-%H%M%S}-", dir=kept)).name
        copy = self.path / name
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            if source.is_symlink():  # Only the link will be replaced, and not the file that it names.
                copy.symlink_to(os.path.realpath(source))
            else:
                content = source.read_bytes()
                with _temporary_beside(copy) as temporary:
                    temporary.write_bytes(content)
                    shutil.copystat(source, temporary)
                    temporary.replace(copy)
        except OSError:
            with suppress(OSError):
                self.path.rmdir()  # It succeeds only if nothing has been kept.
                self.path = None
            raise
        self.names.append(name)


class _WrittenFiles(BaseModel):
    version: Literal[1] = 1
    files: dict[str, str] = {}  # The digest of each file as labkit last wrote it.


class OutputFolder:
    """A folder that a command writes into. Use it in a `with` block, and then show `notice` if it has one.

    A file that labkit did not write, or that was changed since, is copied aside before it is replaced.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._backup = Backup(folder)
        self._written = _WrittenFiles()
        with suppress(OSError, ValidationError):  # Without the list, every file is kept.
            self._written = _WrittenFiles.model_validate_json((folder / _WRITTEN).read_bytes())
        self._listed = dict(self._written.files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._backup.__exit__(kind, error, traceback)
        if self._written.files != self._listed:
            with suppress(OSError):  # If the list is not saved, the next run only keeps more copies.
                (self.folder / _WRITTEN).parent.mkdir(exist_ok=True)
                write_atomically(self.folder / _WRITTEN, self._written.model_dump_json().encode())

    @property
    def notice(self) -> str:
        if not self._backup.names:
            return ""
        return (
            f"Replaced {self._backup}. The earlier content may be yours, so a copy is in {self._backup.path}."
        )

    def write(self, name: str, content: bytes, durable: bool = True) -> None:
        path = self.folder / name
        if not (path.is_file() and path.read_bytes() == content):
            self._keep_unless_ours(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, content, durable)
        self._written.files[name] = digest(content)

    def remove(self, name: str) -> None:
        self._keep_unless_ours(name)
        (self.folder / name).unlink(missing_ok=True)
        self._written.files.pop(name, None)

    def _keep_unless_ours(self, name: str) -> None:
        path = self.folder / name
        if not (is_plain_file(path) and digest(path.read_bytes()) == self._written.files.get(name)):
            self._backup.keep(path, name)


@contextmanager
def _temporary_beside(path: Path) -> Iterator[Path]:
    temporary = path.parent / f".labkit-{secrets.token_hex(8)}.tmp"
    try:
        yield temporary
    except OSError as error:  # A full disk names no file, and the user does not know the temporary name.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def _is_stream(path: Path) -> bool:
    """A stream, such as /dev/stdout, has no content to lose."""
    return path.is_char_device() or path.is_fifo()


def _refuse_unless_replaceable(path: Path) -> None:
    if path.exists() and not (path.is_file() or path.is_symlink()):
        code = errno.EISDIR if path.is_dir() else errno.EEXIST
        raise OSError(code, os.strerror(code), str(path))
