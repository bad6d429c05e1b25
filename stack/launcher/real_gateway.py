"""The driver for the real agentgateway, which stack/agentgateway runs."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stack.gateway.problems import InvalidConfig
from stack.launcher.gateway_driver import GatewayDriver
from stack.launcher.process import ServiceProcess
from stack.launcher.real_time import RealTime
from stack.launcher.rendering import WrittenConfig
from stack.launcher.reservations import Reservations
from stack.launcher.state import StateFolder
from stack.support.errors import ConfigError, StackError
from stack.support.service import Context

GATEWAY_VARIABLE = "LABKIT_GATEWAY"
MODELLED_VERSION = "v1.4.1"
VERSION_TIMEOUT_S = 20
SPAN_LAG_S = 2  # A span that has not come by now went to another collector.
_PLACE_AND_NOTE = re.compile(r"([\w.\[\]-]+): (.+?)(?: at line \d+ column \d+)?", re.DOTALL)


@dataclass(frozen=True)
class Binary:
    path: str
    version: str

    @classmethod
    def find(cls, name: str | Path) -> "Binary":
        """`name` is a file, or a program on PATH."""
        file = Path(name).expanduser()
        if not (path := shutil.which(file.absolute() if file.is_file() else name)):
            cause = f"Run: chmod +x {name}" if file.is_file() else "There is no such program."
            raise StackError(f"Cannot run {name} as the gateway. {cause}")
        try:
            ran = subprocess.run(
                [path, "-V"], stdin=subprocess.DEVNULL, capture_output=True, timeout=VERSION_TIMEOUT_S
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise StackError(f"Cannot run {name} as the gateway: {error}") from None
        if ran.returncode or not (version := re.fullmatch(rb"v?([\w.+-]+)\s*", ran.stdout)):
            raise StackError(f"{name} is not agentgateway: with -V, it does not print a version alone.")
        return cls(os.path.abspath(path), f"v{version[1].decode()}")  # noqa: PTH100 - A shim needs its name.

    def __str__(self) -> str:
        return f"agentgateway {self.version}"


class RealGateway(GatewayDriver):
    module = "stack.agentgateway.server"

    def __init__(
        self, binary: Binary, config: str | Path, folder: StateFolder, reservations: Reservations
    ) -> None:
        super().__init__(config, folder, reservations)
        self._binary = binary
        self._time = RealTime(None)
        self._spans_awaited = 0

    def start(self, context: Context) -> ServiceProcess:
        # It opens its own ports. Only Linux lets the stack hold them meanwhile.
        while context.sockets:
            context.sockets.popitem()[1].close()
        if sys.platform == "linux":
            self._reservations.take_back(self._course_ports)
        return super().start(context)

    def refill(self) -> None:
        super().refill()
        self._time.begin()

    def wait(self, seconds: float, frozen: bool) -> float:
        return self._time.advance(seconds, frozen, self.refill) if seconds and self._is_running else 0

    def spans(self) -> list[dict[str, Any]]:
        """It sends spans in batches, and its log says which are due."""
        log = self.access_log()
        due = {line["span.id"] for line in log[self._spans_awaited :] if "span.id" in line}
        self._spans_awaited, deadline = len(log), time.monotonic() + SPAN_LAG_S
        while due - {row["span_id"] for row in super().spans()} and time.monotonic() < deadline:
            time.sleep(0.01)
        return super().spans()

    def _render(self, written: WrittenConfig) -> str:
        return written.render_for_agentgateway()

    def _settings(self, text: str) -> dict[str, str]:
        return super()._settings(text) | {"LAB_GATEWAY": self._binary.path}

    def _loaded(self, written: WrittenConfig) -> None:
        assert self._process
        self._process.follow(self._process.call("pid"))
        self._time = RealTime(written.data)

    @contextmanager
    def _explaining(self, written: WrittenConfig) -> Iterator[None]:
        with written.explaining():
            try:
                yield
            except InvalidConfig:
                raise
            except ConfigError as error:
                raise _placed(self._reservations.ports.restore(str(error))) from None


def _placed(message: str) -> InvalidConfig:
    """Most of agentgateway's errors begin with a place, such as `routes[0].policies`."""
    found = _PLACE_AND_NOTE.fullmatch(message)
    path, note = found.groups() if found else ("", message)
    place = tuple(int(index) if index else key for index, key in re.findall(r"\[(\d+)\]|([\w-]+)", path))
    return InvalidConfig([(place, note.rstrip("."))])
