"""Start the gateway, and load each config that the launcher sends."""

import gc
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from stack.gateway import config
from stack.gateway.backends.costs import PriceList
from stack.gateway.downstream import Downstream
from stack.gateway.exchange import Runtime
from stack.gateway.listeners import Binding, Listeners
from stack.gateway.problems import InvalidConfig
from stack.gateway.routing import Router
from stack.gateway.telemetry.pages import metrics_page, readiness_page
from stack.gateway.telemetry.recorder import Telemetry
from stack.gateway.upstream import Upstream
from stack.support.service import Context, Controls

CLIENT_TIMEOUT_S = 10  # How long a client may pause in the middle of its request body.
# Requests in flight hold more objects than Python's default of 700, so it would search them again and again.
GARBAGE_THRESHOLD = 20_000

logger = logging.getLogger("gateway")


class GatewayServer:
    def __init__(self, first: config.LoadedConfig, context: Context, resources: AsyncExitStack) -> None:
        self.loaded = first
        process = first.document.config
        self._logging = process.logging
        upstream, prices = Upstream(), PriceList()
        self._prices, self._first_catalog = prices, process.model_catalog or []
        self.telemetry = Telemetry(process.logging, process.tracing, prices.status, context, resources)
        resources.push_async_callback(upstream.close)
        self._runtime = Runtime(context.clock, upstream, self.telemetry.metrics.count_guard, prices.cost)
        client_timeout = float(context.settings.get("LAB_CLIENT_TIMEOUT_S", CLIENT_TIMEOUT_S))
        self._downstream = Downstream(self.telemetry, client_timeout)
        self._listeners = Listeners(context.sockets.values())
        context.sockets.clear()
        resources.callback(self._listeners.close)
        pages = {
            process.stats_addr: Binding(partial(metrics_page, self.telemetry.metrics)),
            process.readiness_addr: Binding(readiness_page),
        }
        self._own_pages = {port: page for port, page in pages.items() if port}

    async def apply(self, loaded: config.LoadedConfig) -> None:
        """If this raises, the old config stays in force."""
        log_policy = self._logging.policy(loaded.document.frontend_policies)
        bindings = dict(self._own_pages)
        for name, port, tls, routes, place in loaded.document.listeners:
            if port in bindings:
                problem = f"port {port} serves metrics or readiness until the gateway restarts"
                raise InvalidConfig([((*place, "port"), problem)])
            key = f"/gateway/{name}" if place[0] == "gateways" else f"/default/default/bind/{port}/{name}"
            handler = partial(self._downstream.handle, router=Router(name, key, port, routes, self._runtime))
            bindings[port] = Binding(handler, tls.context if tls else None)
        await self._listeners.update(bindings)
        catalog = loaded.document.config.model_catalog  # It is the only key there that a reload changes.
        self._prices.load(self._first_catalog if catalog is None else catalog)
        self.telemetry.access_log.policy = log_policy
        self.telemetry.metrics.synchronized.set(1)
        self.loaded = loaded

    def config_refused(self, cause: str) -> None:
        self.telemetry.metrics.synchronized.set(0)
        logger.error("The edit was not loaded, and the old config stays in force.\n%s", cause)


@asynccontextmanager
async def serve(context: Context) -> AsyncIterator[Controls]:
    gc.set_threshold(GARBAGE_THRESHOLD)
    async with AsyncExitStack() as resources:
        first = config.load(context.settings["LAB_CONFIG"])
        gateway = GatewayServer(first, context, resources)
        await gateway.apply(first)
        yield {
            # It can give an open port another protocol, so it never needs the restart.
            "load_config": lambda text, restart: gateway.apply(config.load(text)),
            "refill": lambda: gateway.apply(gateway.loaded),
            "config_refused": gateway.config_refused,
            "log": lambda message: logger.warning(message),
            "warnings": lambda: gateway.loaded.warnings,
            "flush": gateway.telemetry.access_log.flush,
        }
