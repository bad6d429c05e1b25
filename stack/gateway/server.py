"""Start the gateway, and keep it in step with its config."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from aiohttp import web

from stack.gateway import config
from stack.gateway.backends.costs import Catalog
from stack.gateway.downstream import Downstream
from stack.gateway.exchange import Runtime
from stack.gateway.listeners import Listeners, Wanted
from stack.gateway.routing import Router
from stack.gateway.telemetry.recorder import Telemetry
from stack.gateway.upstream import Upstream
from stack.support.errors import ConfigError, StackError
from stack.support.service import Context, Controls
from stack.support.yamlfile import read_text

WATCH_INTERVAL_S = 0.1
CLIENT_TIMEOUT_S = 10  # How long a client may pause in the middle of its request body.
# Requests in flight hold more objects than Python's default of 700, so it would search them again and again.
GARBAGE_THRESHOLD = 20_000

logger = logging.getLogger("gateway")


class Gateway:
    def __init__(self, context: Context, resources: AsyncExitStack) -> None:
        settings = context.settings
        self._variables = {
            name: value for name, value in settings.items() if not name.startswith("LAB_CONFIG_")
        }
        self._path = settings.get("LAB_CONFIG_PATH")
        self._version = _version(self._path)
        self._loading = asyncio.Lock()
        self.warnings: list[str] = []
        self.first = self._read(settings.get("LAB_CONFIG_TEXT"), self._path)
        process = self.first.document.config
        self.telemetry = Telemetry(process.logging, process.tracing, context, resources)
        upstream = Upstream(context.ports)
        resources.push_async_callback(upstream.close)
        self._runtime = Runtime(context, upstream, self.telemetry.metrics, Catalog(process.model_catalog))
        self._downstream = Downstream(
            self.telemetry, float(settings.get("LAB_CLIENT_TIMEOUT_S", CLIENT_TIMEOUT_S))
        )
        self._listeners = Listeners(context)
        resources.callback(self._listeners.close)
        pages = {
            process.stats_addr: _page("/metrics", self.telemetry.metrics.page),
            # Ready means that a config is loaded. It says nothing about the backends.
            process.readiness_addr: _page("/healthz/ready", lambda: b"ready\n"),
        }
        self._own_pages = {port: page for port, page in pages.items() if port}

    async def load_config(self, text: str | None = None, path: str | None = None) -> list[str]:
        """Returns the config's warnings. A bad config raises, and the old one stays in force."""
        async with self._loading:
            version = _version(path)
            try:
                warnings = await self.apply(self._read(text, path))
            except StackError:
                self.telemetry.metrics.synchronized.set(0)
                raise
            self._path, self._version = path, version
            return warnings

    async def apply(self, loaded: config.Config) -> list[str]:
        wanted = dict(self._own_pages)
        for name, port, tls, routes, _ in loaded.document.listeners:
            if port in wanted:
                raise ConfigError(f"Port {port} serves metrics or readiness until the gateway restarts.")
            router = Router(name, port, routes, self._runtime)
            wanted[port] = Wanted(
                partial(self._downstream.handle, router=router), tls.context if tls else None
            )
        await self._listeners.update(wanted)
        self.telemetry.metrics.synchronized.set(1)
        self.warnings = warnings = list(loaded.warnings)
        if loaded.data.get("config") != self.first.data.get("config"):
            warnings.append("Changes under `config` take effect when the gateway restarts.")
        for warning in warnings:
            logger.warning(warning)
        return warnings

    async def watch(self) -> None:
        previous = self._version
        while True:
            await asyncio.sleep(WATCH_INTERVAL_S)
            version = _version(self._path)
            # Wait for the file to hold still: half way through a save it is empty, which is a valid config.
            if version == previous != self._version and not self._loading.locked():
                self._version = version
                try:
                    await self.load_config(path=self._path)
                except StackError as error:
                    logger.error("The edit was not loaded, and the old config stays in force.\n%s", error)
            previous = version

    def _read(self, text: str | None, path: str | None) -> config.Config:
        return config.load(read_text(Path(path)) if path else text or "", path or "config", self._variables)


def _version(path: str | None) -> tuple[int, ...] | None:
    try:
        status = Path(path).stat() if path else None
    except OSError:
        return None
    return status and (status.st_mtime_ns, status.st_size, status.st_ino)


def _page(path: str, content: Callable[[], bytes]) -> Wanted:
    async def handle(request: web.BaseRequest) -> web.Response:
        if request.path != path:
            return web.Response(status=404)
        return web.Response(body=content(), content_type="text/plain", charset="utf-8")

    return Wanted(handle)


@asynccontextmanager
async def serve(context: Context) -> AsyncIterator[Controls]:
    gc.set_threshold(GARBAGE_THRESHOLD)
    async with AsyncExitStack() as resources:
        gateway = Gateway(context, resources)
        await gateway.apply(gateway.first)
        resources.callback(asyncio.create_task(gateway.watch()).cancel)
        yield {
            "load_config": gateway.load_config,
            "warnings": lambda: gateway.warnings,
            "flush": gateway.telemetry.access_log.flush,
        }
