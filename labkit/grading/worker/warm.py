"""Loads what workers and their stacks need, so that a fork starts with it all in memory."""

import gc
import importlib
import pkgutil
from collections.abc import Iterable
from contextlib import suppress

# Libraries import these on first use, which each fork would otherwise repeat.
IMPORTED_LATE = [
    "trustme", "jwt", "httpcore", "anyio._backends._asyncio", "multiprocessing.popen_fork",
    "cryptography.hazmat.backends.openssl.backend", "encodings.ascii", "encodings.utf_8_sig", "_strptime",
    "ipykernel.debugger", "IPython.core.completerlib", "IPython.core.oinspect", "pdb",
    "importlib.resources.readers", "faulthandler", "IPython.core.debugger", "IPython.extensions.storemagic",
    "tornado.platform.asyncio",
]  # fmt: skip


def warm(more: Iterable[str] = ()) -> None:
    gc.disable()
    from labkit import labs, observe, wire
    from labkit.grading.worker import serve  # noqa: F401
    from stack.launcher import SERVICES

    ours = [m.name for p in (labs, observe, wire) for m in pkgutil.iter_modules(p.__path__, f"{p.__name__}.")]
    for module in (*IMPORTED_LATE, *more, *ours, *(service.module for service in SERVICES.values())):
        with suppress(Exception):  # Whatever needs it imports it again, and then says why it fails.
            importlib.import_module(module)
    gc.freeze()
    gc.enable()
