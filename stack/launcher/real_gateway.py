"""The driver for the real agentgateway, which stack/agentgateway runs."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stack.gateway.problems import InvalidConfig
from stack.launcher import reservations
from stack.launcher.gateway_driver import GatewayDriver
from stack.launcher.process import ServiceProcess
from stack.launcher.real_time import RealTime
from stack.launcher.rendering import WrittenConfig, as_yaml
from stack.support.errors import ConfigError, StackError
from stack.support.sections import every_section
from stack.support.service import Context

GATEWAY_VARIABLE = "LABKIT_GATEWAY"
MODELLED_VERSION = "v1.4.1"
VERSION_TIMEOUT_S = 20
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

    @property
    def warning(self) -> str:
        if self.version == MODELLED_VERSION:
            return ""
        return f"The labs describe agentgateway {MODELLED_VERSION}, so {self.version} may answer differently."

    def __str__(self) -> str:
        return f"agentgateway {self.version}"


class RealGateway(GatewayDriver):
    runs_programs = True

    def __init__(self, binary: Binary, *parts: Any) -> None:
        super().__init__(*parts)
        self.module = "stack.agentgateway.server"
        self._binary = binary
        self._time = RealTime(None)

    def start(self, context: Context) -> ServiceProcess:
        # It opens its own ports. Only Linux lets the stack hold them meanwhile.
        while context.sockets:
            context.sockets.popitem()[1].close()
        if reservations.CAN_LISTEN_ON_A_RESERVED_PORT:
            self._reservations.take_back(self._course_ports)
        return super().start(context)

    def load_config(self, config: str | Path) -> None:
        try:
            super().load_config(config)
        except ConfigError:
            self._follow()  # A config that crashed it has caused a restart.
            raise

    def refill(self) -> None:
        super().refill()
        self._time.begin()

    def wait(self, seconds: float, frozen: bool) -> float:
        return self._time.advance(seconds, frozen, self.refill) if seconds and self._is_running else 0

    def spans(self) -> list[dict[str, Any]]:
        self._call_if_running("flush_spans")
        return super().spans()

    def _render(self, written: WrittenConfig) -> str:
        return as_yaml(written.for_agentgateway())

    def _settings(self, text: str) -> dict[str, str]:
        return super()._settings(text) | {"LAB_GATEWAY": self._binary.path}

    def _loaded(self, written: WrittenConfig) -> None:
        self._follow()
        self._time = RealTime(written.data)

    def _follow(self) -> None:
        assert self._process
        self._process.follow(self._process.call("pid"))

    @contextmanager
    def _explaining(self, written: WrittenConfig) -> Iterator[None]:
        with written.explaining():
            try:
                yield
            except InvalidConfig:
                raise
            except ConfigError as error:
                raise _placed(self._reservations.ports.restore(str(error)), written.data) from None


def _placed(message: str, data: Any) -> InvalidConfig:
    """Most of agentgateway's errors begin with a place, such as `routes[0].policies`."""
    found = _PLACE_AND_NOTE.fullmatch(message)
    path, note = found.groups() if found else ("", message)
    place = tuple(int(index) if index else key for index, key in re.findall(r"\[(\d+)\]|([\w-]+)", path))
    if unknown := re.match("unknown field `(.+?)`", note):  # It names only the route that holds the key.
        inside = (at for at, section in every_section(data) if unknown[1] in section)
        place = next(((*at, unknown[1]) for at in inside if at[: len(place)] == place), place)
    return InvalidConfig([(place, note.rstrip("."))])
