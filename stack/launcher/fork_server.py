"""A process that imports the services' libraries once, and forks a copy of itself for each service.

The one in `multiprocessing` dies if it is interrupted while it imports, cannot import more later, needs
a second process beside it, and leaves a folder behind when its parent is killed.
"""

import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

import psutil

from stack.launcher import child
from stack.launcher.channel import Channel, receive_socket

# `child.preload` turns the garbage collector back on.
_PROGRAM = f"import gc, sys; gc.disable(); import {__name__} as server; server.serve(int(sys.argv[1]))"


class ForkServer:
    """The launcher's side."""

    def __init__(self) -> None:
        ours, theirs = multiprocessing.Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,  # Jupyter interrupts, and at last kills, the kernel's whole group.
            )
        self._channel, self._lock = Channel(ours), threading.Lock()
        self.close = weakref.finalize(self, _end, self._process, ours)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def preload(self, modules: Iterable[str]) -> None:
        """Returns at once."""
        with self._lock:
            self._channel.ask(list(modules))

    def fork(self, module: str) -> "tuple[ForkedProcess, Connection]":
        with self._lock:
            self._channel.ask([module])
            self._channel.reply()  # This is the only long wait, and an interrupt here leaves nothing behind.
            (pipe, their_pipe), (status, their_status) = socket.socketpair(), socket.socketpair()
            with pipe, status:
                with their_pipe, their_status:
                    self._channel.tell(module)
                    for end in (their_pipe, their_status):
                        self._channel.send_socket(end, self._process.pid)
                return ForkedProcess(_as_pipe(status)), _as_pipe(pipe)


class ForkedProcess:
    """Like `multiprocessing.Process`. The fork server is its parent, and sends its id and its exit code."""

    def __init__(self, status: Connection) -> None:
        self.pid: int = status.recv()
        self.sentinel = status
        self.exitcode: int | None = None
        self._reading = threading.Lock()
        self._process: psutil.Process | None = None
        with suppress(psutil.Error):
            self._process = psutil.Process(self.pid)  # It never signals a later process with the same id.

    def join(self, timeout: float | None = None) -> None:
        if self.exitcode is not None or not self.sentinel.poll(timeout):
            return
        with self._reading:
            try:
                self.exitcode = self.sentinel.recv() if self.exitcode is None else self.exitcode
            except (EOFError, OSError):  # The fork server has died, so nobody could report on this one.
                self.kill()
                self.exitcode = -signal.SIGKILL

    def is_alive(self) -> bool:
        self.join(0)
        return self.exitcode is None

    def kill(self) -> None:
        with suppress(psutil.Error):
            if self._process:
                self._process.kill()


def serve(descriptor: int) -> None:
    """The server's side. A list names modules to import, and a text names the one to fork for."""
    launcher = Connection(descriptor)
    children: dict[Any, tuple[Any, Connection]] = {}
    with suppress(EOFError, ConnectionError):
        while True:
            for ready in wait([launcher, *children]):
                if ready is not launcher:
                    _report_end(*children.pop(ready))
                elif isinstance(request := launcher.recv(), list):
                    child.preload(request)
                    launcher.send(None)
                else:
                    with _as_pipe(receive_socket(launcher)) as pipe:
                        status, arguments = _as_pipe(receive_socket(launcher)), (request, pipe, True)
                        process = multiprocessing.get_context("fork").Process(
                            None, child.main, args=arguments
                        )
                        process.start()
                    children[process.sentinel] = process, status
                    status.send(process.pid)
    os._exit(0)  # Each service notices by itself that the launcher has gone.


def _report_end(process: Any, status: Connection) -> None:
    process.join()
    with status, suppress(OSError):
        status.send(process.exitcode)
    process.close()


def _as_pipe(end: socket.socket) -> Connection:
    end.setblocking(True)  # A program may have set a default timeout for its sockets.
    return Connection(end.detach())


def _end(process: "subprocess.Popen[bytes]", pipe: Connection) -> None:
    pipe.close()
    process.kill()
    process.wait()
