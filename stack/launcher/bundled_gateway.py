"""The driver for the gateway in stack/gateway: it renders configs, and reloads a file that is saved."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from stack.launcher.drivers import ServiceDriver
from stack.launcher.process import ServiceProcess
from stack.launcher.rendering import WrittenConfig
from stack.launcher.reservations import Reservations
from stack.launcher.state import StateFolder
from stack.support.errors import StackError
from stack.support.service import Context

WATCH_INTERVAL_S = 0.1


class BundledGateway(ServiceDriver):
    def __init__(self, config: str | Path, folder: StateFolder, reservations: Reservations) -> None:
        super().__init__("gateway", folder)
        self.config = config
        self.warnings: list[str] = []
        self._reservations = reservations
        self._variables: Mapping[str, str] = {}
        self._file: Path | None = None
        self._version: tuple[int, ...] | None = None
        self._loading = threading.RLock()

    def start(self, context: Context) -> ServiceProcess:
        self._variables = context.settings
        try:
            with self._rendered(self.config) as text:
                process = super().start(replace(context, settings=context.settings | {"LAB_CONFIG": text}))
                process.wait_until_ready()
        except BaseException:
            if self._process:
                self._process.kill()
            raise
        threading.Thread(target=self._watch, args=(process,), daemon=True).start()
        return process

    def load_config(self, config: str | Path) -> None:
        assert self._process
        try:
            with self._rendered(config) as text:
                self._process.call("load_config", text=text)
        except StackError as error:
            self._call_if_running("config_refused", cause=str(error))
            raise

    def access_log(self) -> list[dict[str, Any]]:
        self._call_if_running("flush")
        return self._read_rows("logs/access.jsonl")

    @contextmanager
    def _rendered(self, config: str | Path) -> Iterator[str]:
        """Yields the text for the gateway to load. If the block raises, nothing here changes."""
        with self._loading:
            file = config.resolve() if isinstance(config, Path) else None
            version, ports = _version_of(file), self._reservations.ports
            written = WrittenConfig(file or config, self._variables, ports)
            listeners = written.listeners
            with self._reservations.adding(listeners), written.explaining():
                yield written.render()
            assert self._process
            ports.tls = {port for port, has_tls in listeners.items() if has_tls}
            self.config, self._file, self._version = config, file, version
            self.warnings = written.explain(self._process.call("warnings"))
            for warning in self.warnings:
                self._process.call("log", message=warning)

    def _watch(self, process: ServiceProcess) -> None:
        previous = self._version
        while not process.ended.wait(WATCH_INTERVAL_S):
            with self._loading, suppress(StackError):  # The gateway's log has the cause.
                version = _version_of(self._file)
                # Half way through a save the file is empty, which is a valid config. So it must be stable.
                if self._file and version == previous != self._version:
                    self._version = version
                    self.load_config(self._file)
            previous = version


def _version_of(file: Path | None) -> tuple[int, ...] | None:
    try:
        status = file.stat() if file else None
    except OSError:
        return None
    return status and (status.st_mtime_ns, status.st_size, status.st_ino)
