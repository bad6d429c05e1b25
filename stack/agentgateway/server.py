"""Start the real agentgateway, and load each config that the launcher sends."""

import asyncio
import logging
import os
import re
import signal
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import yaml

from stack.agentgateway.collector import collecting
from stack.agentgateway.program import PortInUse, Program
from stack.support.errors import ConfigError
from stack.support.service import Context, Controls
from stack.support.tracing import OTLP_GRPC_PORT

LOG_LAG_S = 0.3  # A line that has not come by now was left out by the log's filter or level.
_REQUEST_COUNT = re.compile(r"^agentgateway_requests_total\{.*\} (\d+)$", re.MULTILINE)

logger = logging.getLogger("gateway")


class Supervisor:
    program: Program

    def __init__(self, context: Context, resources: AsyncExitStack) -> None:
        self._context, self._resources = context, resources
        self._text = context.settings["LAB_CONFIG"]
        self._synchronized = True
        self._access_log = resources.enter_context(
            (context.state / "logs" / "access.jsonl").open("ab", buffering=0)
        )
        self._file = context.state / ".rendered" / "gateway.yaml"
        self._file.parent.mkdir(0o700, exist_ok=True)  # The config holds the values of its variables.

    async def start(self) -> None:
        process = _mapping(_mapping(yaml.load(self._text, yaml.CSafeLoader)).get("config"))
        self._metrics_address, self._unlogged = process.get("statsAddr"), 0
        level = _mapping(process.get("logging")).get("level") or "info"
        self._file.write_text(self._text, "utf-8")
        self.program = Program(
            [self._context.settings["LAB_GATEWAY"]],
            self._file,
            ",".join(map(str, level)) if isinstance(level, list) else str(level),
            await self._collect_spans(_mapping(process.get("tracing"))),
            self._access_log,
            _die_as,
        )
        self._resources.callback(self.program.kill)
        await self.program.wait_until_ready()

    async def load_config(self, text: str, restart: bool = False) -> None:
        """The reload comes first even for a restart, so that a bad config leaves the old one running."""
        self._synchronized = False
        try:
            await self.program.reload(text)
        except PortInUse:
            await self.program.reload(self._text)
            self._synchronized = True
            raise
        self._text, self._synchronized = text, True
        if restart:
            self.program.kill()
            await self.start()

    async def config_refused(self, cause: str) -> None:
        logger.error("The edit was not loaded, and the old config stays in force.\n%s", cause)
        if self._synchronized:  # The launcher refused it. agentgateway's own metric must show that too.
            with suppress(ConfigError):
                await self.load_config("refusedByTheLauncher: true")

    async def refill(self) -> None:
        await self.load_config(self._text)

    async def flush(self) -> None:
        """Another thread of agentgateway writes its log. The counters say how many lines are due."""
        ended = await self._requests_ended()
        with suppress(TimeoutError):
            async with asyncio.timeout(LOG_LAG_S):
                while ended is None or self.program.requests_logged + self._unlogged < ended:
                    await asyncio.sleep(0.001)
        self._unlogged = max((ended or 0) - self.program.requests_logged, 0)

    async def _requests_ended(self) -> int | None:
        if self._metrics_address == "off":
            return None
        async with aiohttp.request("GET", f"http://{self._metrics_address}/metrics") as reply:
            return sum(map(int, _REQUEST_COUNT.findall(await reply.text())))

    async def _collect_spans(self, tracing: dict[str, Any]) -> dict[str, str]:
        """A collector that only agentgateway can speak to keeps its spans, and the labs get none."""
        endpoint = str(tracing.get("otlpEndpoint", ""))
        if tracing.get("otlpProtocol") == "http" and not tracing.keys() & {"headers", "path"}:
            forward_to: str | None = endpoint
        elif urlsplit(endpoint).netloc in (f"localhost:{OTLP_GRPC_PORT}", f"127.0.0.1:{OTLP_GRPC_PORT}"):
            forward_to = None
        else:
            return {}
        forward_to = self._context.settings.get("OTEL_EXPORTER_OTLP_ENDPOINT", forward_to)
        return await self._resources.enter_async_context(collecting(self._context, forward_to))


def _mapping(value: object) -> dict[str, Any]:
    """agentgateway itself says what is wrong with a value of another shape."""
    return value if isinstance(value, dict) else {}


def _die_as(status: int) -> None:
    """The launcher watches this process, so it ends in the way that agentgateway did."""
    if status < 0 and -status == signal.SIGKILL:
        signal.raise_signal(signal.SIGKILL)
    logger.error("agentgateway ended with status %d.", status)
    os._exit(abs(status))


@asynccontextmanager
async def serve(context: Context) -> AsyncIterator[Controls]:
    async with AsyncExitStack() as resources:
        supervisor = Supervisor(context, resources)
        await supervisor.start()
        yield {
            "load_config": supervisor.load_config,
            "config_refused": supervisor.config_refused,
            "refill": supervisor.refill,
            "log": lambda message: logger.warning(message),
            "warnings": lambda: [],
            "flush": supervisor.flush,
            "pid": lambda: supervisor.program.pid,
        }
        supervisor.program.stop()
