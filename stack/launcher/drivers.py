"""How `Stack` starts a service, and reads what it recorded."""

import json
from typing import Any

from stack.launcher import child
from stack.launcher.catalog import SERVICES
from stack.launcher.process import ServiceProcess
from stack.launcher.state import StateFolder
from stack.support.service import Context


class ServiceDriver:
    runs_programs = False  # Whether the service starts other programs, which must end with it.

    def __init__(self, name: str, folder: StateFolder) -> None:
        self.module = SERVICES[name].module
        self._name = name
        self._folder = folder
        self._process: ServiceProcess | None = None

    def start(self, context: Context) -> ServiceProcess:
        self._process = ServiceProcess(self.module, context, self._folder.temporary, self.runs_programs)
        return self._process

    def set_clock(self, offset: float) -> None:
        self._call_if_running(child.SET_CLOCK, offset=offset)

    def spans(self) -> list[dict[str, Any]]:
        return self._read_rows(f"spans/{self._name}.jsonl")

    @property
    def _is_running(self) -> bool:
        return bool(self._process and self._process.alive)

    def _call_if_running(self, control: str, **arguments: Any) -> None:
        if self._process and self._is_running:
            self._process.call(control, **arguments)

    def _read_rows(self, file: str) -> list[dict[str, Any]]:
        path = self._folder.path / file
        lines = path.read_bytes().split(b"\n") if path.exists() else []
        return [json.loads(line) for line in lines[:-1]]  # What follows the last newline is being written.
