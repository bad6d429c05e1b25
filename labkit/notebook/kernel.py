"""The few changes that a lab makes to the kernel it runs in."""

import os
from typing import Any

from IPython import get_ipython

from stack.errors import StackError


class StoppedEarly(Exception):
    pass


def prepare_kernel() -> None:
    bypass_proxy_for_loopback()
    if (shell := get_ipython()) is None:
        return
    shell.set_custom_exc((StackError,), _show_message_only)
    if _fail_on_exit not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _fail_on_exit)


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
