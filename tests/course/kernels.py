"""A real kernel, which a test interrupts as Jupyter's Stop button does."""

import os
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import Empty

import psutil
from jupyter_client.manager import start_new_kernel

from tests.browser import until
from tests.labs import gone


@dataclass
class Ran:
    error: str = ""
    traceback: str = ""
    printed: str = ""
    seconds: float = 0

    @property
    def was_stopped(self):
        return self.error in ("KeyboardInterrupt", "CancelledError")


class Kernel:
    def __init__(self, manager, client):
        self.manager, self._client = manager, client
        self.process = psutil.Process(manager.provisioner.pid)

    def run(self, source, stop_after_s=None, stop_once=None):
        """`stop_once` is a file that the cell makes when it is ready to be interrupted."""
        ran, request = Ran(), self._client.execute(source, stop_on_error=False)
        began = stop_at = None
        while True:
            if stop_at and time.monotonic() >= stop_at:
                self.manager.interrupt_kernel()
                stop_at = None
            try:
                message = self._client.get_iopub_msg(max(stop_at - time.monotonic(), 0) if stop_at else 120)
            except Empty:
                assert stop_at, f"This cell never ended:\n{source}"
                continue
            kind, content = message["msg_type"], message["content"]
            if message["parent_header"].get("msg_id") != request:
                continue
            if kind == "execute_input":
                began = time.monotonic()
                stop_at = stop_after_s and began + stop_after_s
                if stop_once:
                    until(stop_once.exists)
                    stop_at = began
            elif kind == "error":
                ran.error, ran.traceback = content["ename"], "\n".join(content["traceback"])
            elif kind == "stream":
                ran.printed += content["text"]
            elif content.get("execution_state") == "idle":
                ran.seconds = time.monotonic() - (began or time.monotonic())
                return ran

    def check(self, source):
        ran = self.run(source)
        assert not ran.error, f"{source}\n{ran.traceback}"
        return ran.printed


def processes_with(temporary):
    """Every process that this kernel started, even one that has lost its parent."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("TMPDIR") == str(temporary) and not gone(process):
                found.append(process)
    return found


@contextmanager
def kernel_in(folder, **variables):
    """Yields a kernel and its folder for temporary files. Once it has ended, it must have left nothing."""
    temporary = folder / "temporary"
    temporary.mkdir()
    environment = os.environ | {"TMPDIR": str(temporary), "IPYTHONDIR": str(folder / "ipython"), **variables}
    manager, client = start_new_kernel(cwd=folder, env=environment, stderr=subprocess.DEVNULL)
    try:
        yield Kernel(manager, client), temporary
    finally:
        client.stop_channels()
        manager.shutdown_kernel()
    until(lambda: not processes_with(temporary))
    assert list(temporary.iterdir()) == []
