"""Stops code that runs too long, as Ctrl+C would. A near miss of a loop may never end."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from labkit.errors import LabError


class TooSlow(LabError):
    pass


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """For the main thread only. None is no limit."""
    if seconds is None:
        yield
        return
    ended, expired = threading.Event(), threading.Event()

    def watch() -> None:
        wait = seconds
        while not ended.wait(wait):  # The code may catch an interrupt, and go on.
            expired.set()
            _interrupt()
            wait = 1

    # A shell starts a background job with this signal ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    except KeyboardInterrupt:
        if not expired.is_set():
            raise
    finally:
        ended.set()
        signal.signal(signal.SIGINT, previous)
    if expired.is_set():
        raise TooSlow(f"It did not end within {seconds:g} s. If it needs longer, raise --timeout.")


def _interrupt() -> None:
    if sys.platform == "win32":
        _thread.interrupt_main()
    else:  # Only a real signal ends a wait.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
