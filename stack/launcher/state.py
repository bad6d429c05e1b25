"""The folder in which a stack keeps its database, keys and logs."""

import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from stack.support.errors import StackError

FORMAT_VERSION = "1"
_PREFIX = "labkit-"
_TEMPORARY = ".labkit-temporary"  # A file that says that the folder may go once no stack has its lock.
# A stack empties its lock files and appends to its logs, so it must not use a user's files of these names.
_NAMES = ("lock", "incidents.db.lock", "keys", "logs", "spans", "guard")


class StateFolder:
    def __init__(self, path: Path | str | None) -> None:
        self.temporary = path is None
        if self.temporary:
            _remove_abandoned_folders()
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX) if path is None else path).resolve()
        self._lock = FileLock(self.path / "lock", thread_local=False)
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            self._claim()
            self._lock.acquire(timeout=0)
            (self.path / "logs").mkdir(exist_ok=True)
            if self.temporary:
                (self.path / _TEMPORARY).touch()
            else:
                (self.path / _TEMPORARY).unlink(missing_ok=True)  # Someone wants this one kept.
        except Timeout:
            raise StackError(
                f"Another stack is using {self.path}. Stop it, or choose another folder."
            ) from None
        except OSError as error:
            raise StackError(f"Cannot use {self.path} as a state folder: {error.strerror}.") from None

    def _claim(self) -> None:
        marker = self.path / "state-version"
        if not marker.exists():
            if taken := [name for name in _NAMES if os.path.lexists(self.path / name)]:
                raise StackError(
                    f"{self.path} holds {taken[0]}, which a stack would write to. Name a new folder."
                )
            marker.touch()
        if not marker.stat().st_size:  # It is new, or the disk was full when it was.
            marker.write_text(FORMAT_VERSION, "utf-8")
        if (version := marker.read_text("utf-8").strip()) != FORMAT_VERSION:
            raise StackError(f"{self.path} is in state format {version}. Upgrade a2a-gateway-lab to open it.")

    def close(self) -> None:
        self._lock.release()
        if self.temporary:
            shutil.rmtree(self.path, ignore_errors=True)


@cache
def _remove_abandoned_folders() -> None:
    """A killed launcher's services delete its folder. But none may be running, and on Windows they cannot."""
    for marker in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_TEMPORARY}"):
        with suppress(OSError):  # This includes the lock's Timeout.
            if os.name != "posix" or marker.parent.lstat().st_uid == os.getuid():
                with FileLock(marker.with_name("lock"), timeout=0):
                    pass
                shutil.rmtree(marker.parent)
