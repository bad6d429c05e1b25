"""A set of running services, and everything that a lab or a test can do to them."""

import copy
import os
import socket
import time
import weakref
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from stack.launcher import interrupts, wiring
from stack.launcher.catalog import CORE, COURSE_PORTS, SERVICES, known_service
from stack.launcher.credentials import Credentials
from stack.launcher.gateway_driver import GatewayDriver
from stack.launcher.own_servers import OwnAgent
from stack.launcher.port_map import Ports
from stack.launcher.real_gateway import GATEWAY_VARIABLE, MODELLED_VERSION, Binary, RealGateway
from stack.launcher.running import RunningServices
from stack.profiles import profile_path
from stack.support.errors import StackError
from stack.support.ports import LOOPBACK, bind
from stack.support.service import Clock, Context
from stack.support.yamlfile import read_text


class Stack:
    """Starts `services` and returns once all of them answer. Close it, or use it in a `with` block.

    `config` is the gateway's YAML, as text or as a file; the default is the profile's. `settings` are
    the variables that services read (`AGENT_*`, and any `$VAR` of the config). Without a gateway, or
    with `bare`, the agent goes straight to its model and tools. A stack started `beside` another
    runs its own `services` on ports of their own and reaches the other's for the rest. With
    `frozen_clock`, time passes for buckets and tokens only through `advance_clock`. `external` gives
    the port of a server of your own that takes the place of a listener, or of a port in the config,
    as in `{"agent": 9000}` or `{9999: 9000}`. `more_ports` are mapped and reserved for `listen`.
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
        external: Mapping[str | int, int] = {},
        more_ports: Iterable[int] = (),
        gateway: str | Path | None = None,
        agent: OwnAgent | None = None,
        own_ports: Iterable[int] = (),
    ) -> None:
        self.services = tuple(known_service(name) for name in services)
        self.profile = profile
        self._first_config = profile_path(profile) if config is None else config
        self.binary: Binary | None = _binary(gateway, beside) if "gateway" in self.services else None
        if agent and not self.binary and (agent.has_tls or not agent.is_local):
            raise StackError(
                f"The bundled gateway calls only plain HTTP on this machine. For {agent.url}, add --gateway."
            )
        self._model_url = model_url
        self._agent = agent
        self._bare = bare or not ("gateway" in self.services or (beside and "gateway" in beside.services))
        self._overrides: dict[str, Mapping[str, object]] = {}
        self.clock: Clock = copy.copy(beside.clock) if beside else Clock()
        if frozen_clock:
            self.clock.frozen_at = int(time.time())  # A whole number, so that sums with it are exact.
        self.ports: Ports = Ports(free=free_ports or beside is not None)
        self.ports.theirs = {*own_ports, *([agent.port] if agent and agent.is_local else [])}
        self.gateway_clock = Clock() if self.binary else self.clock  # For tokens, and for the log's times.
        self._settings = settings or {}
        our_ports = {port for name in self.services for port in SERVICES[name].ports.values()}
        if beside:
            self.ports.actual = {k: port for k, port in beside.ports.actual.items() if k not in our_ports}
            self.ports.tls = beside.ports.tls - our_ports
        self.ports.actual |= {
            COURSE_PORTS[key] if isinstance(key, str) else key: port for key, port in external.items()
        }
        self._finalizer: Callable[[], object] = lambda: None
        try:
            with interrupts.deferred():
                self._running = running = RunningServices(state, self.ports)
                self._finalizer = weakref.finalize(self, running.close)
                self.state = running.folder.path
                parts = self._first_config, running.folder, running.reservations, agent
                self._gateway = RealGateway(self.binary, *parts) if self.binary else GatewayDriver(*parts)
                running.drivers["gateway"] = self._gateway
                running.prepare(self.services)
                running.reservations.choose(our_ports, more_ports)
                self.credentials: Credentials = (
                    beside.credentials if beside else Credentials.open_or_create(self.state)
                )
                self._secured = wiring.secured(self.credentials, time.time()) if profile == "secured" else {}
                running.start(self.services, self._context_for)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @interrupts.deferred()
    def close(self) -> None:
        self._finalizer()

    @property
    def urls(self) -> dict[str, str]:
        """The origin of every listener of this stack's services, running or stopped."""
        origins = self._origins()
        names = *self.services, *self._running.processes
        return {key: origins[key] for name in names for key in SERVICES[name].ports}

    @property
    def pids(self) -> dict[str, int]:
        return {name: process.pid for name, process in self._running.processes.items() if process.alive}

    @property
    def busy_port(self) -> int | None:
        return self._running.reservations.busy_port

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

    @property
    def gateway_ports(self) -> list[int]:
        """The ports that the config makes the gateway listen on, as written."""
        return list(self._gateway.listeners)

    def report_saves(self, report: Callable[[str], object]) -> None:
        """Each time the config's file is saved, `report` is told from another thread whether it loaded."""
        self._gateway.report_save = report

    def with_real_ports(self, text: str) -> str:
        """Each loopback address in `text`, moved from the course's port to this stack's."""
        return self.ports.rewrite(text)

    def with_course_ports(self, text: str) -> str:
        """The reverse of `with_real_ports`."""
        return self.ports.restore(text)

    @interrupts.deferred()
    def start(self, name: str, **settings: object) -> None:
        """Start a service afresh. `settings` last until its next start; None removes one."""
        self._running.replace([known_service(name)])
        self._overrides[name] = settings
        self._running.start([name], self._context_for)

    restart = start

    def stop(self, name: str) -> None:
        """Shut a service down cleanly, as SIGTERM does."""
        self._running.stop(known_service(name))

    def kill(self, name: str) -> None:
        """End a service at once, as `kill -9` does."""
        self._running.kill(known_service(name))

    @interrupts.deferred()
    def listen(self, port: int) -> socket.socket:
        """A socket for a server of your own, which the gateway's config reaches as `localhost:PORT`."""
        for name in self._running.processes:
            if port in (self._gateway.listeners if name == "gateway" else SERVICES[name].ports.values()):
                raise StackError(f"Port {port} is the {name}'s. Use another, such as 9999.")
        if port not in self.ports.actual:
            self._running.reservations.choose(set(), [port])
            self.map_port(port, self.ports.actual[port])
        return self._running.reservations.hand_over({"own": port}).get("own") or bind(self.ports.actual[port])

    def map_port(self, written: int, real: int) -> None:
        """From now on, `localhost:WRITTEN` in the gateway's config means this port."""
        self.ports.actual[written] = real
        if "gateway" in self.pids:
            self.load_config(self._gateway.config)

    def add_spares(self) -> None:
        """Where there is no fork, begin a spare process for each service, so that later starts are quick."""
        self._running.add_spares(name for name in self.services if name != "web")  # Nothing restarts that.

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
        process = self._running.get(known_service(name))
        try:
            return process.call(control, **arguments)
        except KeyboardInterrupt:
            process.cancel_call()
            raise

    @interrupts.deferred()
    def load_config(self, config: str | Path) -> None:
        """Give the gateway a new config. A bad one raises, and the old one stays in force."""
        self._running.get("gateway")
        self._gateway.load_config(config)
        for name, process in list(self._running.processes.items()):
            # A caller's settings change when a listener gains or loses TLS.
            if SERVICES[name].calls_gateway and process.settings != self._settings_for(name):
                self.restart(name, **self._overrides.get(name, {}))

    def advance_clock(self, seconds: float) -> None:
        """Let time pass. The real agentgateway's clock cannot be moved, so there this may wait."""
        if not seconds >= 0:
            raise StackError(f"The clock only moves forward, so it cannot advance by {seconds} s.")
        frozen = self.clock.frozen_at is not None
        waited = self._gateway.wait(seconds, frozen)
        with interrupts.deferred():
            self.clock.offset += seconds if frozen else seconds - waited
            for driver in self._running.drivers.values():
                driver.set_clock(self.clock.offset)

    def refill_buckets(self) -> None:
        """Fill every rate limit's bucket and begin its period again, as loading a config does."""
        self._gateway.refill()

    def token(self, subject: str, **claims: Any) -> str:
        """A short-lived JWT from this stack's issuer. `lifetime_s` and any claim can be set."""
        return self.credentials.token(subject, self.gateway_clock.now(), **claims)

    @interrupts.deferred()
    def reset(self) -> None:
        """Return to the first services, config and settings, with full buckets and no scripts.

        Stored tasks, audit rows and logs stay.
        """
        self._gateway.config = self._first_config
        unchanged = {name for name in self.services if not self._overrides.get(name)} & self.pids.keys()
        self._running.replace(self._running.processes.keys() - unchanged)
        self._overrides.clear()
        if "gateway" in unchanged:
            self.load_config(self._first_config)
        self.recover(self.services)

    @interrupts.deferred()
    def recover(self, services: Iterable[str]) -> None:
        """Drop every script, and start those of `services` that are stopped. Settings and config stay."""
        for process in self._running.processes.values():
            if "reset" in process.controls and process.alive:
                process.call("reset")
        self._running.start(
            [name for name in services if name not in self._running.processes], self._context_for
        )

    def access_log(self) -> list[dict[str, Any]]:
        """Every request that the gateway has finished, oldest first."""
        return self._gateway.access_log()

    def spans(self, trace_id: str | None = None) -> list[dict[str, Any]]:
        """Every span that has ended, in every service, in the order that they began."""
        # A span ends just after its reply is sent. This waits for every service to finish what it is doing.
        self.advance_clock(0)
        rows = [row for driver in self._running.drivers.values() for row in driver.spans()]
        return [
            row | {"duration_ms": (row["end_ns"] - row["start_ns"]) / 1e6}
            for row in sorted(rows, key=lambda row: row["start_ns"])
            if trace_id in (None, row["trace_id"])
        ]

    def reap(self, wait_s: float | None = 0) -> list[str]:
        """The cause for each service that ended without being told to. Each death is reported once."""
        return self._running.reap(wait_s)

    def _context_for(self, name: str) -> Context:
        return Context(name, self.state, self._settings_for(name), self.clock, self._origins(), {})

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


def _binary(gateway: str | Path | None, beside: Stack | None) -> Binary | None:
    if gateway is None and beside and "gateway" in beside.services:
        return beside.binary
    chosen = os.environ.get(GATEWAY_VARIABLE) if gateway is None else gateway
    return Binary.find(chosen) if chosen else None
