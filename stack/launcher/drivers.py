"""What `Stack` needs from a service and from a gateway, and the driver for an ordinary service."""

import json
from pathlib import Path
from typing import Any, Protocol

from stack.launcher import child
from stack.launcher.catalog import SERVICES
from stack.launcher.process import ServiceProcess
from stack.launcher.state import StateFolder
from stack.support.service import Context


class Driver(Protocol):
    def start(self, context: Context) -> ServiceProcess: ...

    def set_clock(self, offset: float) -> None:
        """Let time pass. Does nothing if the service is not running."""

    def spans(self) -> list[dict[str, Any]]: ...


class GatewayDriver(Driver, Protocol):
    """Its `start` returns only when the gateway is ready, and the stack's ports say which have TLS."""

    config: str | Path  # As written. The next start uses it.
    warnings: list[str]

    def load_config(self, config: str | Path) -> None:
        """A bad config raises ConfigError, and the old one stays in force."""

    def access_log(self) -> list[dict[str, Any]]: ...


class ServiceDriver:
    """Runs the module that the catalog names for a service."""

    def __init__(self, name: str, folder: StateFolder) -> None:
        self._name = name
        self._folder = folder
        self._process: ServiceProcess | None = None

    def start(self, context: Context) -> ServiceProcess:
        self._process = ServiceProcess(SERVICES[self._name].module, context, self._folder.temporary)
        return self._process

    def set_clock(self, offset: float) -> None:
        self._call_if_running(child.SET_CLOCK, offset=offset)

    def spans(self) -> list[dict[str, Any]]:
        return self._read_rows(f"spans/{self._name}.jsonl")

    def _call_if_running(self, control: str, **arguments: Any) -> None:
        if self._process and self._process.alive:
            self._process.call(control, **arguments)

    def _read_rows(self, file: str) -> list[dict[str, Any]]:
        path = self._folder.path / file
        lines = path.read_bytes().split(b"\n") if path.exists() else []
        return [json.loads(line) for line in lines[:-1]]  # What follows the last newline is being written.
