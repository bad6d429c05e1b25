"""The outside of a service's process: start it, talk to it over a private pipe, and end it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from stack.launcher import child, interrupts
from stack.launcher.channel import TIMEOUT_S
from stack.launcher.workers import workers
from stack.support.errors import ServiceError
from stack.support.service import Context

VACATE_TIMEOUT_S = 2  # After this, a new process is quicker.
_SIGNAL_NAMES = {number.value: number.name for number in signal.Signals}


class ServiceProcess:
    def __init__(self, module: str, context: Context, temporary_state: bool, runs_programs: bool) -> None:
        self.name = context.name
        self.settings = context.settings
        self.controls: list[str] = []  # Known once the service is ready.
        self.ended = threading.Event()
        self._runs_programs = runs_programs
        self._log = context.state / "logs" / f"{context.name}.log"
        self._calling = threading.Lock()
        self._vacating = self._released = False
        self._program: psutil.Process | None = None
        job = child.Job(
            replace(context, sockets={}), list(context.sockets), temporary_state, _directory(context)
        )
        try:
            self._worker = workers.take(module)
        except TimeoutError:
            raise ServiceError(
                f"Its libraries took over {TIMEOUT_S} s to load. Is the machine busy?"
            ) from None
        except EOFError:
            raise ServiceError("Its process ended while it loaded its libraries.") from None
        except OSError as error:
            raise ServiceError(f"The system gave it no process: {error}.") from None
        self._process, self._channel = self._worker.process, self._worker.channel
        self.pid: int = self._process.pid
        self.sentinel = self._process.sentinel
        self._channel.ask(job)
        for listener in context.sockets.values():
            with listener:  # A copy left here would keep a closed listener open.
                self._channel.send_socket(listener, self.pid)

    @property
    def alive(self) -> bool:
        return not self.ended.is_set() and bool(self._process.is_alive())

    def wait_until_ready(self) -> None:
        with self._turn():
            if self._channel.replies_due:
                self.controls = self._reply()

    def call(self, control: str, /, **arguments: Any) -> Any:
        with self._turn():
            self._channel.ask((control, arguments))
            return self._reply()

    def call_without_waiting(self, control: str, /, **arguments: Any) -> None:
        with self._turn():
            self._channel.ask((control, arguments))

    def cancel_call(self) -> None:
        """Nobody waits for the running control any more, so it must not delay the next."""
        with self._turn():
            if self._channel.replies_due:
                self._channel.tell((child.CANCEL, {}))

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with interrupts.deferred(), self._calling:
            if self.ended.is_set():  # Its process may have another job by now.
                raise ServiceError(f"The {self.name} is not running.")
            yield

    def _reply(self) -> Any:
        try:
            error, result = self._channel.reply()
        except TimeoutError:
            raise ServiceError(f"The {self.name} gave no answer in {TIMEOUT_S} s. See {self._log}.") from None
        except EOFError:
            raise ServiceError(self.cause_of_death()) from None
        if error is not None:
            raise error
        return result

    def cause_of_death(self) -> str:
        self._process.join(5)
        code = self._process.exitcode or 0
        signal_name = _SIGNAL_NAMES.get(-code, f"signal {-code}")
        how = f"was killed by {signal_name}" if code < 0 else f"exited with status {code}"
        lines = self._log.read_text("utf-8", "replace").splitlines()[-5:] if self._log.exists() else []
        return "\n".join([f"The {self.name} (pid {self.pid}) {how}.", *(f"  log: {line}" for line in lines)])

    def stop(self) -> None:
        """Ask for a clean shutdown and wait for it."""
        if self.alive:
            self._channel.tell((child.STOP, {}))
            interrupts.wait(self.sentinel, TIMEOUT_S)

    def follow(self, pid: int) -> None:
        """Let a program that the service started stand for it. It ends when the service does."""
        self.pid, self._program = pid, psutil.Process(pid)

    def vacate(self) -> None:
        """Ask an idle service to leave its process for the next to use. `end` waits for that."""
        if workers.method == "spawn" and not self._runs_programs and self._calling.acquire(blocking=False):
            if self.alive and not self._channel.replies_due:
                self._vacating = True
                self.ended.set()
                self._channel.ask((child.VACATE, {}))
            self._calling.release()

    def end(self) -> None:
        """Kill the process, unless the service has left it."""
        self.ended.set()
        if self._released:
            return
        self._released = True
        with suppress(EOFError, OSError):
            if self._vacating and self._channel.pipe.poll(VACATE_TIMEOUT_S) and self._channel.reply() is None:
                return workers.keep(self._worker)
        with suppress(psutil.Error):
            if self._runs_programs and self._process.is_alive():
                service = psutil.Process(self._process.pid)
                service.suspend()  # So that it starts no other.
                child.kill_programs(service.children())
        child.kill_programs([self._program] if self._program else [])  # It outlives a service that crashed.
        self._worker.kill()


def _directory(context: Context) -> Path:
    """Paths in a config are relative to the launcher's directory, unless someone has deleted it."""
    try:
        return Path.cwd()
    except OSError:
        return context.state
