"""The few changes that a lab makes to the kernel it runs in."""

import os
from asyncio import CancelledError
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import psutil
from IPython import get_ipython

from stack.support.errors import StackError


class StoppedEarly(Exception):
    """A cell called `exit()`."""


def prepare_kernel() -> None:
    bypass_proxy_for_loopback()
    if (shell := get_ipython()) is None:
        return
    shell.set_custom_exc((StackError,), _show_message_only)
    if _fail_on_exit not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _fail_on_exit)
        if kernel := getattr(shell, "kernel", None):
            # ipykernel has no shutdown event, and `atexit` runs only after its wait for child processes.
            kernel.do_shutdown = partial(_shut_down_promptly, kernel.do_shutdown)


def running_cell() -> tuple[str | None, list[str]]:
    """The id of the running cell and those of the cells deleted before it, if the editor sent them."""
    shell: Any = get_ipython()
    metadata = shell.get_parent().get("metadata", {}) if hasattr(shell, "get_parent") else {}
    return metadata.get("cellId"), metadata.get("deletedCells", [])


@contextmanager
def around_each_cell(before: Callable[[str], None], after: Callable[[str], None]) -> Iterator[None]:
    """Both are given the cell's source. After Stop, `after` is not called, so the kernel is free at once."""

    def on_finish(result: Any) -> None:
        # Stop cancels a cell that uses `await`.
        if result and not isinstance(result.error_in_exec, KeyboardInterrupt | CancelledError):
            after(result.info.raw_cell)

    callbacks = {"pre_run_cell": lambda info: before(info.raw_cell), "post_run_cell": on_finish}
    with ExitStack() as registered:
        for event, callback in callbacks.items() if (shell := get_ipython()) else []:
            shell.events.register(event, callback)
            registered.callback(shell.events.unregister, event, callback)
        yield


def variables() -> dict[str, Any]:
    return shell.user_ns if (shell := get_ipython()) else {}


def bypass_proxy_for_loopback() -> None:
    """Without this, a bare `httpx.get` would ask HTTP_PROXY for a port on the learner's own machine."""
    listed = os.environ.get("no_proxy", os.environ.get("NO_PROXY", "")).split(",")
    hosts = ",".join(dict.fromkeys(filter(None, [*listed, "localhost", "127.0.0.1"])))
    os.environ.update(no_proxy=hosts, NO_PROXY=hosts)


def _show_message_only(
    shell: Any, kind: type, error: BaseException, traceback: Any, tb_offset: Any = None
) -> None:
    shell.showtraceback((kind, error, traceback), exception_only=True)


def _fail_on_exit(result: Any) -> None:
    # papermill counts sys.exit(0) as success unless the cell also has another error.
    if result is not None and isinstance(result.error_in_exec, SystemExit):
        error = StoppedEarly("This cell called exit(), so the rest of the lab did not run.")
        _show_message_only(get_ipython(), StoppedEarly, error, None)


def _shut_down_promptly(do_shutdown: Callable[[bool], Any], restart: bool) -> Any:
    # Without fork, services are the kernel's children. ipykernel waits for those to exit but reaps none.
    # Jupyter would give up and kill the kernel, and the stack's temporary folder would be left behind.
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if "from multiprocessing." in " ".join(child.cmdline()):
                child.kill()
                child.wait()
    return do_shutdown(restart)
