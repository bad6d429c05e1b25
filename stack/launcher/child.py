"""The inside of a service's process: run it, answer the launcher, and die when the launcher does."""

import asyncio
import gc
import importlib
import inspect
import logging
import os
import shutil
import signal
import stat
import sys
import threading
import time
import traceback
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import psutil

from stack.launcher.channel import receive_socket
from stack.support.errors import ServiceError, StackError
from stack.support.service import Context, Controls

if sys.platform == "win32":
    # The default loop cannot accept on a second copy of a socket, as the gateway does when its TLS changes.
    from asyncio import SelectorEventLoop as new_event_loop
else:
    from uvloop import new_event_loop

SET_CLOCK = "set_clock"
CANCEL = "cancel"  # Give up the control that is running.
STOP = "stop"  # Shut down and exit.
VACATE = "vacate"  # Shut down and wait for another job. A service with work in progress exits at once.
ControlCall = tuple[str, dict[str, Any]]


class Job(NamedTuple):
    context: Context
    listeners: list[str]  # Their sockets follow on the pipe.
    temporary_state: bool
    directory: Path


def main(module: str, launcher: Connection, forked: bool) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Interrupting a cell signals the kernel's whole group.
    if forked:
        _release_inherited_sockets(keep=launcher.fileno())
    else:
        import pydantic

        # The SDKs define hundreds of models and use few. With no fork to share them, build only those.
        pydantic.BaseModel.model_config["defer_build"] = True
        preload([module])
    _write_output_to(Path(os.devnull))
    thresholds = gc.get_threshold()
    try:
        while True:
            launcher.send(None)  # Ready for a job.
            _do(module, launcher.recv(), launcher)
            # Leave nothing for the next job to find. Windows cannot delete a file that is still open.
            gc.set_threshold(*thresholds)
            gc.collect()
            _write_output_to(Path(os.devnull))
            os.chdir(sys.prefix)
    finally:
        os._exit(1)


def preload(modules: Iterable[str]) -> None:
    gc.disable()  # Imports make little garbage, and collecting during them is a fifth of their time.
    for module in modules:
        with suppress(Exception):  # The service imports it again, and then the user is told why it fails.
            importlib.import_module(module)
    gc.freeze()
    gc.enable()


def kill_programs(programs: list[psutil.Process]) -> None:
    """End the programs that a service started, and the ones that they started. Their ports are then free."""
    for program in programs:
        with suppress(psutil.Error):
            kill_programs(program.children())
            program.kill()
            while program.is_running() and (program.num_threads() > 1 or program.status() != "zombie"):
                time.sleep(0.001)


def _release_inherited_sockets(keep: int) -> None:
    """A fork inherits every socket, which would keep the port or the pipe of a killed service open."""
    devnull = os.open(os.devnull, os.O_RDWR)
    for descriptor in {int(path.name) for path in Path("/dev/fd").iterdir()} - {keep}:
        with suppress(OSError):
            if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                os.dup2(devnull, descriptor)  # Closing would let another file reuse the number.


def _write_output_to(path: Path) -> None:
    with path.open("ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    sys.stdout = sys.stderr = os.fdopen(2, "w", buffering=1, encoding="utf-8", closefd=False)
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(name)s %(message)s", force=True)


def _do(module: str, job: Job, launcher: Connection) -> None:
    context = job.context
    context.sockets = {name: receive_socket(launcher) for name in job.listeners}
    try:
        os.chdir(job.directory)
        _write_output_to(context.state / "logs" / f"{context.name}.log")
        with asyncio.Runner(loop_factory=new_event_loop) as runner:
            last_request = runner.run(_Service(job, launcher).serve(module))
    except Exception as error:
        launcher.send((_cause(error), None))
        os._exit(1)
    if last_request == STOP:
        os._exit(0)


class _Service:
    def __init__(self, job: Job, launcher: Connection) -> None:
        self._job, self._launcher = job, launcher
        self._requests: asyncio.Queue[ControlCall] = asyncio.Queue()
        self._control: asyncio.Future[Any] | None = None

    async def serve(self, module: str) -> str:
        """Returns the request that ended the service."""
        context, loop = self._job.context, asyncio.get_running_loop()
        threading.Thread(target=self._read_requests, args=(loop,), daemon=True).start()
        signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(self._receive, (STOP, {})))
        async with importlib.import_module(module).serve(context) as controls:
            while context.sockets:
                context.sockets.popitem()[1].close()
            at_rest = asyncio.all_tasks()
            self._launcher.send((None, list(controls)))
            while (request := await self._requests.get())[0] not in (STOP, VACATE):
                self._launcher.send(await self._answer({**controls, SET_CLOCK: self._set_clock}, request))
            if request[0] == VACATE and not all(map(_is_idle, asyncio.all_tasks() - at_rest)):
                os._exit(1)  # A clean shutdown would finish that work, and a kill would not.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        return request[0]

    def _read_requests(self, loop: asyncio.AbstractEventLoop) -> None:
        # This is a thread, so that the launcher's death is noticed even while the event loop is stuck.
        request: ControlCall = ("", {})
        try:
            while request[0] != VACATE:
                loop.call_soon_threadsafe(self._receive, request := self._launcher.recv())
        except (EOFError, OSError):
            kill_programs(psutil.Process().children())
            if self._job.temporary_state:
                shutil.rmtree(self._job.context.state, ignore_errors=True)
            os._exit(1)

    def _receive(self, request: ControlCall) -> None:
        if request[0] != CANCEL:
            self._requests.put_nowait(request)
        elif self._control:
            self._control.cancel()

    def _set_clock(self, offset: float) -> None:
        self._job.context.clock.offset = offset

    async def _answer(self, controls: Controls, request: ControlCall) -> tuple[StackError | None, Any]:
        name, arguments = request
        if name not in controls:
            return StackError(f"There is no control {name!r}. This service has: {', '.join(controls)}."), None
        try:
            result = controls[name](**arguments)
            if inspect.isawaitable(result):
                self._control = asyncio.ensure_future(result)
                result = await self._control
            return None, result
        except asyncio.CancelledError:
            return StackError(f"The control {name!r} was cancelled."), None
        except Exception as error:
            return _cause(error), None


def _is_idle(task: asyncio.Task[Any]) -> bool:
    """aiohttp keeps a task for each open connection, and sse-starlette one for good. Any other is work."""
    return getattr(task.get_coro(), "__qualname__", "") in ("RequestHandler.start", "_poll_for_shutdown")


def _cause(error: Exception) -> StackError:
    if isinstance(error, StackError):
        return error  # It is not logged: it may quote a secret, which the launcher hides.
    traceback.print_exc()
    return ServiceError(f"{type(error).__name__}: {error}")
