"""The folder in which a stack keeps its database, keys and logs."""

import shutil
import tempfile
from pathlib import Path

from filelock import FileLock, Timeout

from stack.errors import StackError

FORMAT_VERSION = "1"


class StateFolder:
    def __init__(self, path: Path | str | None) -> None:
        self.temporary = path is None
        self.path = Path(tempfile.mkdtemp(prefix="labkit-") if path is None else path).resolve()
        self._lock = FileLock(self.path / "lock", thread_local=False)
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            self._lock.acquire(timeout=0)
            self._prepare()
        except Timeout:
            raise StackError(
                f"Another stack is using {self.path}. Stop it, or choose another folder."
            ) from None
        except OSError as error:
            raise StackError(f"Cannot use {self.path} as a state folder: {error.strerror}.") from None

    def _prepare(self) -> None:
        marker = self.path / "state-version"
        if not marker.exists():
            marker.write_text(FORMAT_VERSION, "utf-8")
        if (version := marker.read_text("utf-8").strip()) != FORMAT_VERSION:
            self._lock.release()
            raise StackError(f"{self.path} is in state format {version}. Upgrade a2a-gateway-lab to open it.")
        (self.path / "logs").mkdir(exist_ok=True)

    def close(self) -> None:
        self._lock.release()
        if self.temporary:
            shutil.rmtree(self.path, ignore_errors=True)
