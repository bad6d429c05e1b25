"""The outside of a service's process: start it, talk to it over a private pipe, and end it."""

import multiprocessing
import multiprocessing.forkserver
import os
import signal
import sys
import threading
import types
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from stack.launcher import child
from stack.support.errors import ConfigError, ServiceError, StackError
from stack.support.ports import Ports
from stack.support.service import Context

PATIENCE_S = 120  # Far past any honest start, even on a loaded machine; it only ends a hang.
_starting = threading.Lock()


def _start_method() -> str:
    default = "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "spawn"
    return os.environ.get("LABKIT_START_METHOD", default)


def warm_up() -> None:
    """Begin importing the services' libraries in the background, and return at once."""
    if _start_method() == "forkserver":
        multiprocessing.set_forkserver_preload(["stack.launcher.preload"])
        with _without_main_module():
            multiprocessing.forkserver.ensure_running()


@contextmanager
def _without_main_module() -> Iterator[None]:
    # Otherwise multiprocessing runs the caller's script again in every service.
    with _starting:
        main, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main


class ServiceProcess:
    def __init__(self, module: str, context: Context, temporary_state: bool) -> None:
        self.name = context.name
        self.settings = context.settings
        self.ports: Ports = context.ports  # As the service last reported them.
        self._log = context.state / "logs" / f"{context.name}.log"
        self._talking = threading.Lock()
        self._replies_owed = 1  # The first says that the service is ready.
        starter: Any = multiprocessing.get_context(_start_method())
        self._pipe, far_end = starter.Pipe()
        arguments = (module, context, far_end, temporary_state, _start_method() == "fork")
        self._process = starter.Process(target=child.main, args=arguments, daemon=True)
        with far_end, _without_main_module():
            self._process.start()
        self.pid: int = self._process.pid
        self.sentinel: int = self._process.sentinel

    @property
    def alive(self) -> bool:
        return bool(self._process.is_alive())

    def wait_until_ready(self) -> None:
        try:
            self._reply()
        except StackError as error:
            kind = ConfigError if isinstance(error, ConfigError) else ServiceError
            raise kind(f"The {self.name} did not start. {error}") from None

    def call(self, control: str, arguments: dict[str, Any]) -> Any:
        with self._talking:
            with suppress(OSError):  # A dead service is reported when its reply is read.
                self._pipe.send((control, arguments))
            self._replies_owed += 1
            return self._reply()

    def _reply(self) -> Any:
        error = result = None
        while self._replies_owed:  # More than one if an interrupted cell left a reply unread.
            try:
                if not self._pipe.poll(PATIENCE_S):
                    raise ServiceError(f"The {self.name} gave no answer in {PATIENCE_S} s. See {self._log}.")
                error, result, self.ports = self._pipe.recv()
            except (EOFError, OSError):
                raise ServiceError(self.cause_of_death()) from None
            self._replies_owed -= 1
        if error is not None:
            raise error
        return result

    def cause_of_death(self) -> str:
        self._process.join(5)
        code = self._process.exitcode or 0
        how = f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"
        lines = self._log.read_text("utf-8", "replace").splitlines()[-5:] if self._log.exists() else []
        return "\n".join([f"The {self.name} (pid {self.pid}) {how}.", *(f"  log: {line}" for line in lines)])

    def stop(self) -> None:
        """Ask for a clean shutdown and wait for it."""
        with suppress(OSError):
            self._pipe.send((child.STOP, {}))
        self._process.join(PATIENCE_S)
        self.kill()

    def kill(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()
