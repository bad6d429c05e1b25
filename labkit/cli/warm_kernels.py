"""Kernels for `labkit run` that are forks of one process, so that the libraries are imported only once."""

import atexit
import multiprocessing
import multiprocessing.forkserver
import os
import sys
import threading
from typing import Any
from unittest.mock import patch

from jupyter_client.connect import KernelConnectionInfo
from jupyter_client.provisioning import LocalProvisioner

_PRELOADED = ["labkit.cli.warm_kernel_imports", __name__]


def start_warm_parent() -> bool:
    """Returns at once. Only Linux can safely fork a kernel, which has threads, into its services."""
    if sys.platform != "linux" or os.environ.get("LABKIT_START_METHOD"):
        return False
    multiprocessing.set_forkserver_preload(_PRELOADED)
    # A learner's random.py must not replace Python's, and the debugger must not print into our report.
    with patch.dict(os.environ, PYTHONSAFEPATH="1", PYDEVD_DISABLE_FILE_VALIDATION="1"):
        multiprocessing.forkserver.ensure_running()
    return True


class ForkedKernel(LocalProvisioner):
    async def launch_kernel(self, cmd: list[str], **options: Any) -> KernelConnectionInfo:
        arguments = cmd[cmd.index("-f") :], dict(options["env"]), str(options.get("cwd") or os.curdir)
        process = multiprocessing.get_context("forkserver").Process(target=_run_kernel, args=arguments)
        process.start()
        self.process = _AsPopen(process)  # type: ignore[assignment]
        self.pid = self.pgid = process.pid
        return self.connection_info


class _AsPopen:
    """What jupyter_client uses of a `subprocess.Popen`."""

    stdin = stdout = stderr = None

    def __init__(self, process: Any) -> None:
        self._process, self.pid = process, process.pid
        self.kill, self.terminate = process.kill, process.terminate

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self) -> int | None:
        self._process.join()
        return self.poll()

    def send_signal(self, number: int) -> None:
        os.kill(self.pid, number)


def _run_kernel(arguments: list[str], environment: dict[str, str], folder: str) -> None:
    from ipykernel.kernelapp import IPKernelApp

    os.setsid()
    threading.Thread(target=_end_with_the_runner, daemon=True).start()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment, LABKIT_START_METHOD="fork")
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    sys.argv = ["ipykernel", *arguments]
    app = IPKernelApp.instance()
    app.initialize(arguments)
    sys.path.insert(0, "")  # IPython leaves this out, because of PYTHONSAFEPATH.
    try:
        app.start()
    finally:
        _exit()


def _end_with_the_runner() -> None:
    runner = multiprocessing.parent_process()
    assert runner
    runner.join()
    os._exit(1)  # Each service notices by itself that its kernel has gone.


def _exit() -> None:
    """multiprocessing would skip the exit handlers, which close the stack and delete its folder."""
    atexit._run_exitfuncs()
    os._exit(0)
