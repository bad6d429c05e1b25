"""The gateway's driver: it renders configs, and reloads a file that is saved."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from stack.gateway.problems import Note
from stack.launcher.catalog import SERVICES
from stack.launcher.drivers import ServiceDriver
from stack.launcher.own_servers import OwnAgent
from stack.launcher.process import ServiceProcess
from stack.launcher.rendering import WrittenConfig
from stack.launcher.reservations import Reservations
from stack.launcher.state import StateFolder
from stack.support.errors import StackError
from stack.support.service import Context

WATCH_INTERVAL_S = 0.1
_NEEDS_A_RESTART = "agentgateway cannot turn TLS on or off on an open port without a restart, so it got one"


class GatewayDriver(ServiceDriver):
    """Drives stack/gateway. Its subclass for the real agentgateway overrides what differs."""

    _course_ports = tuple(SERVICES["gateway"].ports.values())

    def __init__(
        self, config: str | Path, folder: StateFolder, reservations: Reservations, agent: OwnAgent | None
    ) -> None:
        super().__init__("gateway", folder)
        self.config = config  # As written. The next start uses it.
        self.warnings: list[str] = []
        self._reservations = reservations
        self._agent = agent
        self._variables: Mapping[str, str] = {}
        self._file: Path | None = None
        self._version: tuple[int, ...] | None = None
        self._loading = threading.RLock()
        self._text = ""  # The rendered config that is in force.
        self.listeners: dict[int, bool] = {}  # Each port as written, and whether it has TLS.
        self.report_save: Callable[[str], object] = lambda outcome: None
        self._started_with: object = None  # The `config` section, which is read only at a start.

    def start(self, context: Context) -> ServiceProcess:
        """Returns once the gateway is ready, and the stack's ports say which have TLS."""
        self._variables, self.listeners = context.settings, {}
        try:
            with self._rendered(self.config, starting=True) as (text, _):
                process = super().start(replace(context, settings=context.settings | self._settings(text)))
                process.wait_until_ready()
        except BaseException:
            if self._process:
                self._process.end()
            raise
        threading.Thread(target=self._watch, args=(process,), daemon=True).start()
        return process

    def load_config(self, config: str | Path) -> None:
        """A bad config raises ConfigError, and the old one stays in force."""
        assert self._process
        try:
            with self._rendered(config) as (text, restart):
                try:
                    self._process.call("load_config", text=text, restart=restart)
                except KeyboardInterrupt:  # The gateway may still take the new one.
                    self._process.call_without_waiting("load_config", text=self._text, restart=restart)
                    raise
        except StackError as error:
            self._call_if_running("config_refused", cause=str(error))
            raise

    def refill(self) -> None:
        with self._loading:
            self._call_if_running("refill")

    def wait(self, seconds: float, frozen: bool) -> float:
        """Do what it takes beside moving the stack's clock. Returns the seconds that really passed."""
        return 0

    def access_log(self) -> list[dict[str, Any]]:
        self._call_if_running("flush")
        return self._read_rows("logs/access.jsonl")

    def _render(self, written: WrittenConfig) -> str:
        return written.render()

    def _settings(self, text: str) -> dict[str, str]:
        return {"LAB_CONFIG": text}

    def _explaining(self, written: WrittenConfig) -> AbstractContextManager[None]:
        return written.explaining()

    def _loaded(self, written: WrittenConfig) -> None:
        """Called once the gateway has taken a config."""

    @contextmanager
    def _rendered(self, config: str | Path, starting: bool = False) -> Iterator[tuple[str, bool]]:
        """Yields the text to load, and whether that needs a restart. If the block raises, nothing changes."""
        with self._loading:
            file = config.resolve() if isinstance(config, Path) else None
            version, ports = _version_of(file), self._reservations.ports
            written = WrittenConfig(file or config, self._variables, ports, self._agent)
            listeners = written.listeners
            restart = any(self.listeners.get(port, has_tls) != has_tls for port, has_tls in listeners.items())
            with self._reservations.adding(listeners), self._explaining(written):
                yield (text := self._render(written)), restart
            assert self._process
            ports.tls = {port for port, has_tls in listeners.items() if has_tls}
            self.config, self._file, self._version = config, file, version
            self._text, self.listeners = text, listeners
            self._loaded(written)
            notes: list[Note] = list(self._process.call("warnings"))
            if restart:
                notes.append(((), _NEEDS_A_RESTART))
            read_at_start = written.data["config"] | {"modelCatalog": None}
            if starting or restart:
                self._started_with = read_at_start
            elif read_at_start != self._started_with:
                notes.append((("config",), "changes here take effect when the gateway restarts"))
            self.warnings = written.explain(notes)
            for warning in self.warnings:
                self._process.call("log", message=warning)

    def _watch(self, process: ServiceProcess) -> None:
        previous = self._version
        while not process.ended.wait(WATCH_INTERVAL_S):
            with self._loading:
                version = _version_of(self._file)
                # Half way through a save the file may be valid and lack rules. So it must be stable.
                if self._file and version == previous != self._version and not process.ended.is_set():
                    self._version = version
                    self.report_save(self._load_saved(self._file))
            previous = version

    def _load_saved(self, file: Path) -> str:
        try:
            self.load_config(file)
        except StackError as error:
            return f"The edit was NOT loaded, and the old config stays in force.\n{error}"
        return "\n".join([f"Loaded {file}.", *(f"warning: {warning}" for warning in self.warnings)])


def _version_of(file: Path | None) -> tuple[int, ...] | None:
    try:
        status = file.stat() if file else None
    except OSError:
        return None
    return status and (status.st_mtime_ns, status.st_size, status.st_ino)
