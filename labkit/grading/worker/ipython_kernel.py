"""A real ipykernel in this process, and a client that sends it cells as JupyterLab does."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import zmq
from ipykernel.kernelapp import IPKernelApp
from jupyter_client.session import Session
from traitlets.config import Config


class _KernelApp(IPKernelApp):
    def parse_command_line(self, argv: Any = None) -> None:
        """There is no command line, and building its parser is a fifth of the kernel's start."""


def new_kernel() -> IPKernelApp:
    """Call `start` on it in the main thread. It reads none of this user's IPython settings."""
    private = Path(tempfile.mkdtemp(prefix="kernel"))
    os.environ["IPYTHONDIR"] = str(private)
    config = Config({"HistoryManager": {"enabled": False}, "InteractiveShell": {"xmode": "Minimal"}})
    app = _KernelApp.instance(
        config=config, connection_file=str(private / "kernel.json"), capture_fd_output=False
    )
    app.initialize([])
    sys.path.insert(0, "")  # IPython leaves this out, because the worker was started with -P.
    return app


class KernelClient:
    """It does not subscribe to the kernel's output, which is therefore thrown away."""

    def __init__(self, app: IPKernelApp) -> None:
        self._session = Session(key=app.session.key)
        self._socket = zmq.Context().socket(zmq.DEALER)
        self._socket.connect(f"tcp://{app.ip}:{app.shell_port}")

    def execute(self, code: str, *, silent: bool = False) -> dict[str, Any]:
        """The content of the kernel's `execute_reply`."""
        content = {"code": code, "silent": silent, "allow_stdin": False, "stop_on_error": False}
        self._session.send(self._socket, "execute_request", content)
        _, reply = self._session.recv(self._socket, mode=0)
        assert reply
        return reply["content"]
