"""The top of the config file: listeners, the routes attached to them, and process-wide settings."""

import re
import ssl
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from stack.gateway.backends.costs import CatalogSource
from stack.gateway.problems import Note, Place
from stack.gateway.routing import Route
from stack.gateway.schema import File, Port, Section, from_text
from stack.gateway.telemetry.settings import FrontendPolicies, Logging, Tracing


class Tls(Section):
    unsupported = (
        "mode root cipherSuites minTLSVersion minTlsVersion maxTLSVersion maxTlsVersion keyExchangeGroups"
    )
    cert: File
    key: File

    @cached_property
    def context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.cert, self.key, password="")  # With None, OpenSSL would prompt.
        return context

    @model_validator(mode="after")
    def _loads(self) -> Self:
        try:
            _ = self.context
        except OSError:
            raise ValueError("`cert` and `key` should be a PEM certificate and its own private key") from None
        return self


class _Socket(Section):
    protocol: Literal["HTTP", "HTTPS"] | None = None
    tls: Tls | None = None

    @model_validator(mode="after")
    def _protocol_agrees(self) -> Self:
        if self.protocol and (self.protocol == "HTTPS") != bool(self.tls):
            raise ValueError("`protocol: HTTPS` and `tls` go together: set both or neither")
        return self


class GatewaySettings(_Socket):
    unsupported = (
        "listeners oidc jwtAuth authorization extAuthz extProc cors transformations basicAuth apiKey"
    )
    port: Port


class AttachedRoute(Route):
    gateways: Annotated[list[str], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)] = []


class BindListener(_Socket):
    unsupported = "namespace hostname tcpRoutes policies"
    name: str = "listener0"
    protocol: Literal["HTTP", "HTTPS"] = "HTTP"
    routes: list[Route]


class Bind(Section):
    """The older layout, with routes nested inside their port."""

    unsupported = "tunnelProtocol mode"
    port: Port
    listeners: Annotated[list[BindListener], Field(min_length=1, max_length=1)]


def _own_port(text: str) -> int | None:
    found = re.fullmatch(r"off|(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):([0-9]{1,5})", text)
    if not found or not 0 < int(found[1] or 1) < 2**16:
        raise ValueError("should be `off` or an address of this machine, such as localhost:15020")
    return int(found[1]) if found[1] else None


OwnPort = Annotated[int | None, from_text(_own_port, "localhost:15020")]


def _off(text: str) -> str:
    if text != "off":
        raise ValueError("should be off, or left out: the lab's gateway has no admin page")
    return text


class ProcessSettings(Section):
    """`config`, which is read once at start."""

    unsupported = (
        "enableIpv6 dns localXdsPath database storage caAddress caAuthToken xdsAddress xdsAuthToken "
        "gateway trustDomain additionalTrustDomains skipValidateTrustDomain serviceAccount clusterId "
        "namespace network standardAttributes session mcp customFunctions connectionTerminationDeadline "
        "connectionMinTerminationDeadline workerThreads metrics backend hbone"
    )
    stats_addr: OwnPort = 15020
    readiness_addr: OwnPort = 15021
    admin_addr: Annotated[str, from_text(_off, "off")] = "off"
    logging: Logging = Logging()
    tracing: Tracing | None = None
    model_catalog: list[CatalogSource] | None = None


class Listener(NamedTuple):
    name: str
    port: int
    tls: Tls | None
    routes: list[tuple[str, Route]]
    place: Place


class Document(Section):
    unsupported = "policies workloads services backends routeGroups tcpRoutes llm mcp ui"
    config: ProcessSettings = ProcessSettings()
    frontend_policies: FrontendPolicies = FrontendPolicies()
    gateways: dict[str, GatewaySettings] = {}
    routes: list[AttachedRoute] = []
    binds: list[Bind] = []

    @cached_property
    def listeners(self) -> list[Listener]:
        """Both layouts in one shape."""
        found = []
        for name, gateway in self.gateways.items():
            attached = [route for route in self.routes if name in (route.gateways or ["default"])]
            routes: list[tuple[str, Route]] = [
                (route.name or f"route{index}", route) for index, route in enumerate(attached)
            ]
            found.append(Listener(name, gateway.port, gateway.tls, routes, ("gateways", name)))
        for position, bind in enumerate(self.binds):
            only = bind.listeners[0]
            routes = [(route.name or f"route{index}", route) for index, route in enumerate(only.routes)]
            found.append(Listener(only.name, bind.port, only.tls, routes, ("binds", position)))
        return found

    def warning(self) -> str | None:
        return None if self.listeners else "it has no `gateways`, so the gateway takes no requests"

    def conflicts(self) -> Iterator[Note]:
        """What is wrong between sections that are each right on their own."""
        for index, route in enumerate(self.routes):
            for name in sorted(set(route.gateways or ["default"]) - self.gateways.keys()):
                known = ", ".join(self.gateways) or "none yet"
                place = ("routes", index, "gateways")
                yield place, f"there is no gateway named `{name}` (there are: {known})"
        owners = {self.config.readiness_addr: "readiness", self.config.stats_addr: "metrics"}
        if len(owners) == 1 and None not in owners:
            yield ("config",), "`statsAddr` and `readinessAddr` need a port each"
        for listener in self.listeners:
            if listener.port in owners:
                yield (*listener.place, "port"), f"port {listener.port} is taken by {owners[listener.port]}"
            owners[listener.port] = f"`{listener.name}`"
            names = [name for name, _ in listener.routes]
            if len(set(names)) < len(names):
                yield listener.place, "two of its routes have the same name"
