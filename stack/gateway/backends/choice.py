"""A route's `backends`, and the weighted draw between them."""

import random

from stack.gateway.backends.mcp import McpBackend
from stack.gateway.backends.mcp_settings import McpSettings
from stack.gateway.backends.model import ModelBackend, ModelSettings
from stack.gateway.exchange import Exchange, Handler, ProxyError, Response, Runtime
from stack.gateway.policies import Policies
from stack.gateway.policies.ai import AiSettings
from stack.gateway.policies.retry import MAX_REPLAYED_BYTES
from stack.gateway.schema import Address, Count, HostAndPort, Section


class BackendSettings(Section):
    unsupported = "policies service backend internal dynamic aws routeGroup"
    one_of = ("host", "mcp", "ai")
    weight: Count = 1
    host: HostAndPort | None = None
    mcp: McpSettings | None = None
    ai: ModelSettings | None = None


class HostBackend:
    def __init__(self, address: Address, runtime: Runtime) -> None:
        self._address = address
        self._upstream = runtime.upstream

    async def __call__(self, exchange: Exchange) -> Response:
        if exchange.body.rest is not None:  # A small body goes on in one piece; a large one streams.
            await exchange.body.read(MAX_REPLAYED_BYTES)
        target, headers = exchange.with_query(exchange.path), exchange.headers.copy()
        return await self._upstream.forward(
            exchange, self._address, exchange.method, target, headers, exchange.body
        )


# What the log and CEL call each kind of backend, and its protocol.
_KINDS: dict[type, tuple[str, str]] = {
    HostBackend: ("static", "http"),
    McpBackend: ("mcp", "mcp"),
    ModelBackend: ("ai", "llm"),
}


class Backends:
    def __init__(
        self, route: str, backends: list[BackendSettings], policies: Policies, runtime: Runtime
    ) -> None:
        self._handlers: dict[str, Handler] = {}
        self._weights = [backend.weight for backend in backends if backend.weight]
        for index, backend in enumerate(backends):
            name = f"{route}/backend{index}"
            if not backend.weight:
                continue
            if backend.mcp:
                self._handlers[name] = McpBackend(name, backend.mcp, policies.mcp_authorization, runtime)
            elif backend.ai:
                self._handlers[name] = ModelBackend(backend.ai, policies.ai or AiSettings(), runtime)
            elif backend.host:
                self._handlers[name] = HostBackend(backend.host, runtime)
        self._names = list(self._handlers)

    def _draw(self) -> str:
        return random.choices(self._names, self._weights)[0] if len(self._names) > 1 else self._names[0]

    async def __call__(self, exchange: Exchange) -> Response:
        if not self._names:
            raise ProxyError(500, "NoHealthyBackend", "no valid backends")
        if exchange.backend is None:  # Drawn once for each request, so a retry goes to the same backend.
            exchange.backend = self._draw()
        handler = self._handlers[exchange.backend]
        kind, protocol = _KINDS[type(handler)]
        if kind == "mcp" or exchange.protocol != "a2a":
            exchange.protocol = protocol
        exchange.variables["backend"] = {
            "name": exchange.backend,
            "type": kind,
            "protocol": exchange.protocol,
        }
        return await handler(exchange)
