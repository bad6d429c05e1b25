"""The inside of a service's process: run it, answer the launcher, and die when the launcher does."""

import asyncio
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
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from stack.support.errors import ServiceError, StackError
from stack.support.service import Context, Controls

if sys.platform == "win32":
    from asyncio import run
else:
    from uvloop import run

STOP = "stop"
SET_CLOCK = "set_clock"
ControlCall = tuple[str, dict[str, Any]]


def main(module: str, context: Context, launcher: Connection, temporary_state: bool, forked: bool) -> None:
    if forked:
        _release_inherited_sockets({launcher.fileno(), *(one.fileno() for one in context.sockets.values())})
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Interrupting a cell signals the kernel's whole group.
    with (context.state / "logs" / f"{context.name}.log").open("ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    sys.stdout = sys.stderr = os.fdopen(2, "w", buffering=1, encoding="utf-8", closefd=False)
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(name)s %(message)s", force=True)
    try:
        run(_serve(module, context, launcher, temporary_state))
    except Exception as error:
        launcher.send((_cause(error), None))
        os._exit(1)
    os._exit(0)


def kill_programs(programs: list[psutil.Process]) -> None:
    """End programs that a service started, and the ones that they started. Their ports are then free."""
    for program in programs:
        with suppress(psutil.Error):
            kill_programs(program.children())
            program.kill()
            while program.is_running() and (program.num_threads() > 1 or program.status() != "zombie"):
                time.sleep(0.001)


def _release_inherited_sockets(keep: set[int]) -> None:
    """A plain fork inherits every socket, which would keep the port of a killed service open."""
    devnull = os.open(os.devnull, os.O_RDWR)
    for descriptor in {int(path.name) for path in Path("/dev/fd").iterdir()} - keep:
        with suppress(OSError):
            if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                os.dup2(devnull, descriptor)  # Closing would let another file reuse the number.


async def _serve(module: str, context: Context, launcher: Connection, temporary_state: bool) -> None:
    loop = asyncio.get_running_loop()
    requests: asyncio.Queue[ControlCall] = asyncio.Queue()

    def read_requests() -> None:
        # This is a thread, so that the launcher's death is noticed even while the event loop is stuck.
        try:
            while True:
                loop.call_soon_threadsafe(requests.put_nowait, launcher.recv())
        except (EOFError, OSError):
            kill_programs(psutil.Process().children())
            if temporary_state:
                shutil.rmtree(context.state, ignore_errors=True)
            os._exit(1)

    def set_clock(offset: float) -> None:
        context.clock.offset = offset

    threading.Thread(target=read_requests, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(requests.put_nowait, (STOP, {})))
    async with importlib.import_module(module).serve(context) as controls:
        while context.sockets:
            context.sockets.popitem()[1].close()
        launcher.send((None, list(controls)))
        while (request := await requests.get())[0] != STOP:
            launcher.send(await _answer({**controls, SET_CLOCK: set_clock}, request))


async def _answer(controls: Controls, request: ControlCall) -> tuple[StackError | None, Any]:
    name, arguments = request
    if name not in controls:
        return StackError(f"There is no control {name!r}. This service has: {', '.join(controls)}."), None
    try:
        result = controls[name](**arguments)
        return None, await result if inspect.isawaitable(result) else result
    except Exception as error:
        return _cause(error), None


def _cause(error: Exception) -> StackError:
    if isinstance(error, StackError):
        return error  # It is not logged: it may quote a secret, which the launcher hides.
    traceback.print_exc()
    return ServiceError(f"{type(error).__name__}: {error}")
