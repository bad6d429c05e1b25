"""Makes Ctrl-C and Jupyter's Stop safe.

Python raises KeyboardInterrupt between any two steps, such as after a process has started and before
anyone has noted it. So the launcher holds an interrupt back until its work is done. If the work is slow,
the interrupt is raised at a `checkpoint`, where the code is ready for it.
"""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing import connection
from typing import Any

GRACE_S = 0.5  # Long enough for a restart or a reload to finish.
_POLL_S = 0.05
_held: list[tuple[float, Callable[[], object]]] = []  # When each interrupt came, and how to raise it.


@contextmanager
def deferred() -> Iterator[None]:
    """Hold interrupts back until the outermost such block ends. Also works as a decorator."""
    handler = signal.getsignal(signal.SIGINT)
    if not _in_main_thread() or not callable(handler) or getattr(handler, "func", None) is _hold:
        yield
        return
    signal.signal(signal.SIGINT, partial(_hold, handler))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        _raise_held(0)


def checkpoint() -> None:
    if _in_main_thread():
        _raise_held(GRACE_S)


def wait(source: Any, timeout_s: float) -> bool:
    """Whether a pipe or a process's sentinel became ready in time. An interrupt can end the wait."""
    deadline = time.monotonic() + timeout_s
    while not connection.wait([source], _POLL_S):
        checkpoint()
        if time.monotonic() > deadline:
            return False
    return True


def _hold(handler: Callable[..., object], *arguments: object) -> None:
    _held.append((time.monotonic(), partial(handler, *arguments)))


def _raise_held(after_s: float) -> None:
    if _held and time.monotonic() - _held[0][0] >= after_s:
        interrupt = _held[0][1]
        _held.clear()
        interrupt()


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()  # No other thread is ever interrupted.
