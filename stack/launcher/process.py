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

import psutil

from stack.launcher import child
from stack.support.errors import ServiceError
from stack.support.service import Context

TIMEOUT_S = 120  # This only ends a hang, so it is far longer than a start on a busy machine.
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
    # multiprocessing would run the caller's script again in every service, and has no option against it.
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
        self.controls: list[str] = []  # Known once the service is ready.
        self.ended = threading.Event()
        self._program: psutil.Process | None = None
        self._log = context.state / "logs" / f"{context.name}.log"
        self._calling = threading.Lock()
        self._pending_replies = 1  # The first says that the service is ready.
        starter: Any = multiprocessing.get_context(_start_method())
        self._pipe, child_end = starter.Pipe()
        arguments = (module, context, child_end, temporary_state, _start_method() == "fork")
        self._process = starter.Process(target=child.main, args=arguments, daemon=True)
        with child_end, _without_main_module():
            self._process.start()
        for listener in context.sockets.values():  # A copy left here would keep a closed listener open.
            listener.close()
        self.pid: int = self._process.pid
        self.sentinel: int = self._process.sentinel

    @property
    def alive(self) -> bool:
        return bool(self._process.is_alive())

    def wait_until_ready(self) -> None:
        with self._calling:
            if self._pending_replies:
                self.controls = self._reply()

    def call(self, control: str, /, **arguments: Any) -> Any:
        with self._calling:
            with suppress(OSError):  # A dead service is reported when its reply is read.
                self._pipe.send((control, arguments))
            self._pending_replies += 1
            return self._reply()

    def _reply(self) -> Any:
        error = result = None
        while self._pending_replies:  # More than one if an interrupted cell left a reply unread.
            try:
                if not self._pipe.poll(TIMEOUT_S):
                    raise ServiceError(f"The {self.name} gave no answer in {TIMEOUT_S} s. See {self._log}.")
                error, result = self._pipe.recv()
            except (EOFError, OSError):
                raise ServiceError(self.cause_of_death()) from None
            self._pending_replies -= 1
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
        self._process.join(TIMEOUT_S)
        self.kill()

    def follow(self, pid: int) -> None:
        """Let a program that the service started stand for it. It ends when the service does."""
        self.pid, self._program = pid, psutil.Process(pid)

    def kill(self) -> None:
        self.ended.set()
        child.kill_programs([self._program] if self._program else [])
        self._process.kill()
        self._process.join()
        self._pipe.close()
