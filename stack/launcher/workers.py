"""Where a service's process comes from. $LABKIT_START_METHOD chooses among three ways.

forkserver   A copy of the fork server. This is the default.
fork         A copy of this process, for a grader that has imported everything already.
spawn        A new Python, which is all that Windows has. Its imports are slow, so it starts ahead of
             need, and takes another job for the same service when one ends. It lasts while any stack is open.
"""

import multiprocessing
import os
import sys
import threading
import types
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from stack.launcher import child, interrupts
from stack.launcher.catalog import CORE, SERVICES
from stack.launcher.channel import Channel
from stack.launcher.fork_server import ForkServer
from stack.support.errors import StackError

MAX_SPARES = 2  # For each service. A lab uses two replicas at most.


@dataclass
class Worker:
    """A process that can run one module's service. It sends a message whenever it is ready for a job."""

    module: str
    process: Any
    channel: Channel

    def kill(self) -> None:
        self.process.kill()
        self.process.join()
        self.channel.pipe.close()


class _Workers:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._fork_server: ForkServer | None = None
        self._spares: list[Worker] = []
        self._open_stacks = 0

    @property
    def method(self) -> str:
        known = multiprocessing.get_all_start_methods()
        method = os.environ.get("LABKIT_START_METHOD") or ("forkserver" if "forkserver" in known else "spawn")
        if method not in known:
            raise StackError(f"LABKIT_START_METHOD is {method!r}. Here it can be: {', '.join(known)}.")
        return method

    def stack_opened(self) -> None:
        with self._lock:
            self._open_stacks += 1

    def stack_closed(self) -> None:
        with self._lock:
            self._open_stacks -= 1
            while self._spares and not self._open_stacks:
                self._spares.pop().kill()

    @property
    def outlast_a_stack(self) -> bool:
        return self._open_stacks > 1

    @interrupts.deferred()
    def prepare(self, modules: Iterable[str]) -> None:
        """Begin these modules' imports in the background, and return at once."""
        with self._lock:
            if self.method == "forkserver":
                self._running_fork_server().preload(modules)
            elif self.method == "spawn" and self._open_stacks:
                self._spares += [self._start(module) for module in modules if not self._spares_for(module)]

    def add_spares(self, modules: Iterable[str]) -> None:
        with self._lock:
            if self.method == "spawn":
                self._spares += [
                    self._start(one) for one in modules if len(self._spares_for(one)) < MAX_SPARES
                ]

    def take(self, module: str) -> Worker:
        """A worker that is ready for a job. Raises EOFError if a new one dies first."""
        while True:
            with self._lock:
                if spare := next(iter(self._spares_for(module)), None):
                    self._spares.remove(spare)
            worker = spare or self._start(module)
            try:
                worker.channel.reply()
                if not worker.process.is_alive():
                    raise EOFError
                return worker
            except BaseException as error:
                worker.kill()
                if not (spare and isinstance(error, EOFError)):  # An interrupt can kill a Python that starts.
                    raise

    def keep(self, worker: Worker) -> None:
        with self._lock:
            if len(self._spares_for(worker.module)) >= MAX_SPARES:
                worker.kill()
            else:
                self._spares.insert(0, worker)  # Before any that is still importing.

    def _spares_for(self, module: str) -> list[Worker]:
        return [spare for spare in self._spares if spare.module == module]

    def _running_fork_server(self) -> ForkServer:
        with self._lock:
            if not (self._fork_server and self._fork_server.alive):
                self._fork_server = ForkServer()
            return self._fork_server

    def _start(self, module: str) -> Worker:
        process: Any
        if self.method == "forkserver":
            server = self._running_fork_server()
            try:
                process, pipe = server.fork(module)
            except EOFError:  # Something has just killed it.
                server.close()
                process, pipe = self._running_fork_server().fork(module)
            return Worker(module, process, Channel(pipe, replies_due=1))
        starter: Any = multiprocessing.get_context(self.method)
        pipe, their_pipe = starter.Pipe()
        process = starter.Process(
            None, child.main, args=(module, their_pipe, self.method == "fork"), daemon=True
        )
        with their_pipe, self._lock:
            # multiprocessing would run the caller's script again in each service. No option stops that.
            main, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
            try:
                process.start()
            finally:
                sys.modules["__main__"] = main
        return Worker(module, process, Channel(pipe, replies_due=1))


workers = _Workers()


def warm_up(services: Iterable[str] = CORE) -> None:
    """Begin importing these services' libraries in the background, and return at once."""
    workers.prepare(SERVICES[name].module for name in services)
