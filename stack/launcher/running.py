"""A stack's processes, with the ports and the folder that they use. Each change is whole or not made."""

import multiprocessing.connection
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stack.launcher import interrupts
from stack.launcher.catalog import SERVICES
from stack.launcher.drivers import ServiceDriver
from stack.launcher.port_map import Ports
from stack.launcher.process import ServiceProcess
from stack.launcher.reservations import Reservations
from stack.launcher.state import StateFolder
from stack.launcher.workers import workers
from stack.support.errors import ConfigError, ServiceError, StackError
from stack.support.service import Context


class RunningServices:
    def __init__(self, state: Path | str | None, ports: Ports) -> None:
        self.folder = StateFolder(state)
        self.reservations = Reservations(ports)
        self.drivers = {name: ServiceDriver(name, self.folder) for name in SERVICES}
        self.processes: dict[str, ServiceProcess] = {}
        self._closed = False
        workers.stack_opened()

    def get(self, name: str) -> ServiceProcess:
        self._require_open()
        if name not in self.processes:
            raise StackError(f"The {name} is not running. Start it with stack.start({name!r}).")
        return self.processes[name]

    def prepare(self, names: Iterable[str]) -> None:
        workers.prepare([self.drivers[name].module for name in names])

    @interrupts.deferred()
    def add_spares(self, names: Iterable[str]) -> None:
        workers.add_spares([self.drivers[name].module for name in names])

    @interrupts.deferred()
    def start(self, names: Iterable[str], context_for: Callable[[str], Context]) -> None:
        """Start all of these services, or none."""
        self._require_open()
        # The gateway's callers come after it, because its config decides between http and https.
        # The others come before it, so that they start while its driver waits for it.
        names = sorted(names, key=lambda name: (SERVICES[name].calls_gateway, name == "gateway"))
        try:
            if len(names) > 1:
                self.prepare(names)
            for name in names:
                with _starting(name):
                    self._launch(context_for(name))
            for name in names:
                with _starting(name):
                    self.processes[name].wait_until_ready()
        except BaseException:
            self._end(names)
            raise

    @interrupts.deferred()
    def stop(self, name: str) -> None:
        try:
            if name in self.processes:
                self.processes[name].stop()
        finally:
            self.kill(name)

    @interrupts.deferred()
    def kill(self, name: str) -> None:
        if name in self.processes:
            self._end([name])
            self.add_spares([name])  # A lab that kills a service soon starts it again.

    def replace(self, names: Iterable[str]) -> None:
        """End these services to make room for new ones. Where a new process is slow, idle ones are kept."""
        names = [name for name in names if name in self.processes]
        for name in names:
            self.processes[name].vacate()
        self._end(names)

    def reap(self, wait_s: float | None) -> list[str]:
        watched = {process.sentinel: process for process in self.processes.values()}
        ended = multiprocessing.connection.wait(list(watched), wait_s)
        with interrupts.deferred():
            dead = [
                process for sentinel, process in watched.items() if sentinel in ended or not process.alive
            ]
            causes = [process.cause_of_death() for process in dead]
            self._end([process.name for process in dead])
        return causes

    @interrupts.deferred()
    def close(self) -> None:
        self._closed = True
        if workers.outlast_a_stack:
            self.replace(self.processes)
        self._end(list(self.processes))
        workers.stack_closed()
        self.reservations.release()
        self.folder.close()

    def _launch(self, context: Context) -> None:
        context.sockets = self.reservations.hand_over(SERVICES[context.name].ports)
        try:
            self.processes[context.name] = self.drivers[context.name].start(context)
        finally:
            for listener in context.sockets.values():
                listener.close()

    def _end(self, names: Iterable[str]) -> None:
        for name in names:
            if process := self.processes.pop(name, None):
                process.end()
            if not self._closed:
                self.reservations.take_back(SERVICES[name].ports.values())

    def _require_open(self) -> None:
        if self._closed:
            raise StackError("This stack has been closed. In a lab, run the first cells again.")


@contextmanager
def _starting(name: str) -> Iterator[None]:
    try:
        yield
    except StackError as error:
        kind = ConfigError if isinstance(error, ConfigError) else ServiceError
        raise kind(f"The {name} did not start. {error}") from None
