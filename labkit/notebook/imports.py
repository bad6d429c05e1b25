"""Makes Stop wait for an import to finish.

A library that was interrupted half way through its import can stay broken until the kernel restarts.
"""

import _thread
import signal
import sys
import threading
import time
import traceback

MAX_WAIT_S = 5  # So that an import which hangs can still be stopped.
_RETRY_S = 0.01


def protect_imports() -> None:
    """In this cell and in every later one. Outside a Jupyter kernel it does nothing."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell and hasattr(shell, "kernel"):
        shell.events.register("pre_run_cell", _take_interrupts)  # ipykernel resets the handler for each cell.
        _take_interrupts()


def _take_interrupts(_: object = None) -> None:
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _Handler())


class _Handler:
    _deadline: float | None = None

    def __call__(self, *_: object) -> None:
        self._deadline = self._deadline or time.monotonic() + MAX_WAIT_S
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
        if "<frozen importlib._bootstrap>" in files and time.monotonic() < self._deadline:
            _thread.start_new_thread(_interrupt_again, ())  # Unlike `threading`, this takes no lock.
        else:
            self._deadline = None
            raise KeyboardInterrupt


def _interrupt_again() -> None:
    time.sleep(_RETRY_S)
    if sys.platform == "win32":
        _thread.interrupt_main()
    else:  # Only a real signal ends a wait for the network.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
