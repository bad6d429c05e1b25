"""A set of running services, and everything that a lab or a test can do to them."""

import copy
import multiprocessing.connection
import os
import time
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from stack.launcher import wiring
from stack.launcher.catalog import CORE, COURSE_PORTS, SERVICES, known_service
from stack.launcher.credentials import Credentials
from stack.launcher.drivers import ServiceDriver
from stack.launcher.gateway_driver import GatewayDriver
from stack.launcher.own_servers import OwnAgent
from stack.launcher.port_map import Ports
from stack.launcher.process import ServiceProcess, warm_up
from stack.launcher.real_gateway import GATEWAY_VARIABLE, MODELLED_VERSION, Binary, RealGateway
from stack.launcher.reservations import Reservations
from stack.launcher.state import StateFolder
from stack.profiles import profile_path
from stack.support.errors import ConfigError, ServiceError, StackError
from stack.support.ports import LOOPBACK
from stack.support.service import Clock, Context
from stack.support.yamlfile import read_text


class Stack:
    """Starts `services` and returns once all of them answer. Close it, or use it in a `with` block.

    `config` is the gateway's YAML, as text or as a file; the default is the profile's. `settings` are
    the variables that services read (`AGENT_*`, and any `$VAR` of the config). Without a gateway, or
    with `bare`, the agent goes straight to its model and tools. A stack started `beside` another
    runs its own `services` on ports of their own and reaches the other's for the rest. With
    `frozen_clock`, time passes for buckets and tokens only through `advance_clock`. `external` gives
    the port of a server of your own that takes the place of a listener, as in `{"agent": 9000}`.
    `gateway` is the real agentgateway's binary, or "" for the bundled one. The default is $LABKIT_GATEWAY.
    `agent` takes the place of `localhost:8080` in the config. A backend at one of `own_ports` is not mapped.
    """

    def __init__(
        self,
        services: Iterable[str] = CORE,
        *,
        profile: str = "open",
        config: str | Path | None = None,
        settings: Mapping[str, object] | None = None,
        state: Path | str | None = None,
        free_ports: bool = True,
        model_url: str | None = None,
        bare: bool = False,
        beside: "Stack | None" = None,
        frozen_clock: bool = False,
        external: Mapping[str, int] = {},
        gateway: str | Path | None = None,
        agent: OwnAgent | None = None,
        own_ports: Iterable[int] = (),
    ) -> None:
        self.services = tuple(known_service(name) for name in services)
        self.profile = profile
        self._first_config = profile_path(profile) if config is None else config
        warm_up()
        self.binary: Binary | None = _binary(gateway, beside) if "gateway" in self.services else None
        if agent and not self.binary and (agent.has_tls or not agent.is_local):
            raise StackError(
                f"The bundled gateway calls only plain HTTP on this machine. For {agent.url}, add --gateway."
            )
        self._model_url = model_url
        self._agent = agent
        self._bare = bare or not ("gateway" in self.services or (beside and "gateway" in beside.services))
        self._processes: dict[str, ServiceProcess] = {}
        self._overrides: dict[str, Mapping[str, object]] = {}
        self._folder = StateFolder(state)
        self.state = self._folder.path
        self.clock: Clock = copy.copy(beside.clock) if beside else Clock()
        if frozen_clock:
            self.clock.frozen_at = int(time.time())  # A whole number, so that sums with it are exact.
        self.ports: Ports = Ports(free=free_ports or beside is not None)
        self.ports.theirs = {*own_ports, *([agent.port] if agent and agent.is_local else [])}
        self._reservations = Reservations(self.ports)
        parts = self._first_config, self._folder, self._reservations, agent
        self._gateway: GatewayDriver = (
            RealGateway(self.binary, *parts) if self.binary else GatewayDriver(*parts)
        )
        self.gateway_clock = Clock() if self.binary else self.clock  # For tokens, and for the log's times.
        self._drivers = {name: ServiceDriver(name, self._folder) for name in SERVICES}
        self._drivers["gateway"] = self._gateway
        self._finalizer = weakref.finalize(
            self, _tear_down, self._processes, self._reservations, self._folder
        )
        try:
            our_ports = {port for name in self.services for port in SERVICES[name].ports.values()}
            if beside:
                self.ports.actual = {k: port for k, port in beside.ports.actual.items() if k not in our_ports}
                self.ports.tls = beside.ports.tls - our_ports
            self.ports.actual |= {COURSE_PORTS[key]: port for key, port in external.items()}
            self._reservations.choose(our_ports)
            self.credentials: Credentials = (
                beside.credentials if beside else Credentials.open_or_create(self.state)
            )
            self._secured = wiring.secured(self.credentials, time.time()) if profile == "secured" else {}
            self._settings = settings or {}
            self._start(self.services)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._finalizer()

    @property
    def urls(self) -> dict[str, str]:
        """The origin of every listener of this stack's services, running or stopped."""
        origins = self._origins()
        return {
            key: origins[key] for name in (*self.services, *self._processes) for key in SERVICES[name].ports
        }

    @property
    def pids(self) -> dict[str, int]:
        return {name: process.pid for name, process in self._processes.items() if process.alive}

    @property
    def busy_port(self) -> int | None:
        return self._reservations.busy_port

    @property
    def gateway_name(self) -> str:
        return (
            f"the real {self.binary}"
            if self.binary
            else f"bundled, a model of agentgateway {MODELLED_VERSION}"
        )

    @property
    def config(self) -> str:
        """The gateway's YAML, as written."""
        config = self._gateway.config
        return read_text(config) if isinstance(config, Path) else config

    @property
    def config_warnings(self) -> list[str]:
        """What the gateway's config lets through that its author may not expect."""
        return self._gateway.warnings

    def with_real_ports(self, text: str) -> str:
        """Each loopback address in `text`, moved from the course's port to this stack's."""
        return self.ports.rewrite(text)

    def with_course_ports(self, text: str) -> str:
        """The reverse of `with_real_ports`."""
        return self.ports.restore(text)

    def start(self, name: str, **settings: object) -> None:
        """Start a service afresh. `settings` last until its next start; None removes one."""
        self.kill(name)
        self._overrides[name] = settings
        self._start([name])

    restart = start

    def stop(self, name: str) -> None:
        """Shut a service down cleanly, as SIGTERM does."""
        if process := self._processes.get(known_service(name)):
            process.stop()
        self.kill(name)

    def kill(self, name: str) -> None:
        """End a service at once, as `kill -9` does."""
        if process := self._processes.pop(known_service(name), None):
            process.kill()
            self._reservations.take_back(SERVICES[name].ports.values())

    def replica(self, name: str) -> "Stack":
        """One more copy of a service, with the same config, on ports of its own. Close it when done."""
        config = self._gateway.config
        return Stack(
            [name],
            profile=self.profile,
            config=config,
            settings=self._settings,
            beside=self,
            agent=self._agent,
            own_ports=self.ports.theirs,
        )

    def call(self, name: str, control: str, /, **arguments: Any) -> Any:
        """Use one of a service's controls."""
        return self._running(name).call(control, **arguments)

    def load_config(self, config: str | Path) -> None:
        """Give the gateway a new config. A bad one raises, and the old one stays in force."""
        self._running("gateway")
        self._gateway.load_config(config)
        for name, process in list(self._processes.items()):
            # A caller's settings change when a listener gains or loses TLS.
            if SERVICES[name].calls_gateway and process.settings != self._settings_for(name):
                self.restart(name, **self._overrides.get(name, {}))

    def advance_clock(self, seconds: float) -> None:
        """Let time pass. The real agentgateway's clock cannot be moved, so there this may wait."""
        if not seconds >= 0:
            raise StackError(f"The clock only moves forward, so it cannot advance by {seconds} s.")
        frozen = self.clock.frozen_at is not None
        waited = self._gateway.wait(seconds, frozen)
        self.clock.offset += seconds if frozen else seconds - waited
        for driver in self._drivers.values():
            driver.set_clock(self.clock.offset)

    def refill_buckets(self) -> None:
        """Fill every rate limit's bucket and begin its period again, as loading a config does."""
        self._gateway.refill()

    def token(self, subject: str, **claims: Any) -> str:
        """A short-lived JWT from this stack's issuer. `lifetime_s` and any claim can be set."""
        return self.credentials.token(subject, self.gateway_clock.now(), **claims)

    def reset(self) -> None:
        """Return to the first services, config and settings, with full buckets and no scripts.

        Stored tasks, audit rows and logs stay.
        """
        self._gateway.config = self._first_config
        for name in list(self._processes):
            if self._overrides.pop(name, None) or name not in self.services or name not in self.pids:
                self.kill(name)
        self._overrides.clear()
        if "gateway" in self._processes:
            self.load_config(self._first_config)
        for process in self._processes.values():
            if "reset" in process.controls:
                process.call("reset")
        self._start([name for name in self.services if name not in self._processes])

    def access_log(self) -> list[dict[str, Any]]:
        """Every request that the gateway has finished, oldest first."""
        return self._gateway.access_log()

    def spans(self, trace_id: str | None = None) -> list[dict[str, Any]]:
        """Every span that has ended, in every service, in the order that they began."""
        # A span ends just after its reply is sent. This waits for every service to finish what it is doing.
        self.advance_clock(0)
        rows = [row for driver in self._drivers.values() for row in driver.spans()]
        return [
            row | {"duration_ms": (row["end_ns"] - row["start_ns"]) / 1e6}
            for row in sorted(rows, key=lambda row: row["start_ns"])
            if trace_id in (None, row["trace_id"])
        ]

    def reap(self, wait_s: float | None = 0) -> list[str]:
        """The cause for each service that ended without being told to. Each death is reported once."""
        watched = {process.sentinel: process for process in self._processes.values()}
        ended = multiprocessing.connection.wait(list(watched), wait_s)
        dead = [process for sentinel, process in watched.items() if sentinel in ended or not process.alive]
        causes = [process.cause_of_death() for process in dead]
        for process in dead:
            self.kill(process.name)
        return causes

    def _running(self, name: str) -> ServiceProcess:
        if known_service(name) not in self._processes:
            raise StackError(f"The {name} is not running. Start it with stack.start({name!r}).")
        return self._processes[name]

    def _start(self, names: Iterable[str]) -> None:
        # The gateway's callers come after it, because its config decides between http and https.
        # The others come before it, so that they start while its driver waits for it.
        names = sorted(names, key=lambda name: (SERVICES[name].calls_gateway, name == "gateway"))
        try:
            for name in names:
                with _starting(name):
                    self._launch(name)
            for name in names:
                with _starting(name):
                    self._processes[name].wait_until_ready()
        except BaseException:
            for name in names:
                self.kill(name)
                self._reservations.take_back(SERVICES[name].ports.values())
            raise

    def _launch(self, name: str) -> None:
        settings = self._settings_for(name)
        sockets = self._reservations.hand_over(SERVICES[name].ports)
        try:
            context = Context(name, self.state, settings, self.clock, self._origins(), sockets)
            self._processes[name] = self._drivers[name].start(context)
        except BaseException:
            for listener in sockets.values():
                listener.close()
            raise

    def _origins(self) -> dict[str, str]:
        # The course's CORS policy names the web client as localhost, and to a browser the spelling matters.
        return {
            key: self.ports.origin(port, "localhost" if key == "web" else LOOPBACK)
            for key, port in COURSE_PORTS.items()
        }

    def _settings_for(self, name: str) -> dict[str, str]:
        service = SERVICES[name]
        settings: dict[str, object] = {"LAB_MODEL": wiring.FAKE_MODEL, "LAB_MODEL_URL": self._model_url}
        if service.calls_gateway and self._bare:
            settings |= wiring.direct(self._origins(), self._model_url)
        elif service.calls_gateway:
            settings |= wiring.through_the_gateway(self._origins(), self.credentials) | self._secured
        if service.credentials:
            settings |= service.credentials(self.credentials)
        settings |= {**self._settings, **self._overrides.get(name, {})}
        settings |= {
            key: self.ports.rewrite(str(settings[key])) for key in service.addresses if settings.get(key)
        }
        return {key: str(value) for key, value in settings.items() if value is not None}


@contextmanager
def _starting(name: str) -> Iterator[None]:
    try:
        yield
    except StackError as error:
        kind = ConfigError if isinstance(error, ConfigError) else ServiceError
        raise kind(f"The {name} did not start. {error}") from None


def _binary(gateway: str | Path | None, beside: Stack | None) -> Binary | None:
    if gateway is None and beside and "gateway" in beside.services:
        return beside.binary
    chosen = os.environ.get(GATEWAY_VARIABLE) if gateway is None else gateway
    return Binary.find(chosen) if chosen else None


def _tear_down(processes: dict[str, ServiceProcess], reservations: Reservations, folder: StateFolder) -> None:
    while processes:
        processes.popitem()[1].kill()
    reservations.release()
    folder.close()
