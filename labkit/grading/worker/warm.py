"""Loads what workers and their stacks need, so that a fork starts with it all in memory."""

import gc
import importlib
import os
import pkgutil
import stat
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

_IMPORTED_LATE = ["trustme", "jwt", "httpcore", "anyio._backends._asyncio", "multiprocessing.popen_fork"]
_IMPORTED_LATE += ["cryptography.hazmat.backends.openssl.backend", "encodings.ascii", "_strptime"]


def warm() -> None:
    gc.disable()
    from labkit import labs, wire
    from labkit.grading.worker import learner, serve  # noqa: F401
    from stack.catalog import SERVICES

    ours = [m.name for p in (labs, wire) for m in pkgutil.iter_modules(p.__path__, f"{p.__name__}.")]
    for module in (*_IMPORTED_LATE, *ours, *(service.module for service in SERVICES.values())):
        with suppress(Exception):  # Whatever needs it imports it again, and then says why it fails.
            importlib.import_module(module)
    learner.shell().run_cell("pass")
    _make_forked_services_let_go()
    gc.freeze()
    gc.enable()


def _make_forked_services_let_go() -> None:
    """A plain fork inherits every socket, which would keep a killed sibling's port open."""
    from stack.launcher import child

    run_service = child.main

    def main(module: str, context: Any, launcher: Connection, *rest: Any) -> None:
        ours = {launcher.fileno(), *(listener.fileno() for listener in context.sockets.values())}
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in {int(path.name) for path in Path("/proc/self/fd").iterdir()} - ours:
            with suppress(OSError):
                if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                    os.dup2(nothing, descriptor)  # Not closed: its object would close the number's next user.
        run_service(module, context, launcher, *rest)

    child.main = main  # type: ignore[assignment]
