"""Start the real agentgateway, and load each config that the launcher sends."""

import asyncio
import json
import logging
import os
import re
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import lru_cache
from typing import Any

import aiohttp
import yaml

from stack.agentgateway.collector import Collector, collecting
from stack.agentgateway.program import Panic, PortInUse, Program
from stack.support.access_text import as_text
from stack.support.errors import ConfigError
from stack.support.sections import sections
from stack.support.service import Context, Controls
from stack.support.tracing import OTLP_GRPC_PORT, collector_url

LOG_LAG_S = 0.3  # A line that has not come by now was left out by the log's filter or level.
_REQUEST_COUNT = re.compile(r"^agentgateway_requests_total\{.*\} (\d+)$", re.MULTILINE)
_COLLECTOR = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d+)?(/[!-~]*)?", re.ASCII)
_COURSES_COLLECTOR = re.compile(rf"\w+://(localhost|127\.0\.0\.1):{OTLP_GRPC_PORT}(/[!-~]*)?")

logger = logging.getLogger("gateway")


class Supervisor:
    program: Program

    def __init__(self, context: Context, resources: AsyncExitStack) -> None:
        self._context, self._resources = context, resources
        self._text = context.settings["LAB_CONFIG"]
        self._synchronized = True
        self._last_span: str | None = None  # From the log, until that span has been waited for.
        self._access_log = resources.enter_context(
            (context.state / "logs" / "access.jsonl").open("ab", buffering=0)
        )
        self._file = context.state / ".rendered" / "gateway.yaml"
        self._file.parent.mkdir(0o700, exist_ok=True)  # The config holds the values of its variables.

    async def start(self) -> None:
        process = _mapping(_mapping(yaml.load(self._text, yaml.CSafeLoader)).get("config"))
        self._metrics_address, self._unlogged = process.get("statsAddr"), 0
        log = _mapping(process.get("logging"))
        level, self._prints = log.get("level") or "info", log.get("format") != "json"
        self._collector = await self._collect_spans(_mapping(process.get("tracing")))
        self._file.write_text(self._text, "utf-8")
        self.program = Program(
            self._context.settings["LAB_GATEWAY"],
            self._file,
            ",".join(map(str, level)) if isinstance(level, list) else str(level),
            self._collector.variables if self._collector else {},
            self._log_request,
            _die_as,
        )
        self._resources.callback(self.program.kill)
        await self.program.wait_until_ready()

    async def load_config(self, text: str, restart: bool = False) -> None:
        """The reload comes first even for a restart, so that a bad config leaves the old one running."""
        self._synchronized = False
        try:
            await self.program.reload(text)
        except Panic:
            await self._restart()
            raise
        except PortInUse:
            await self.program.reload(self._text)
            self._synchronized = True
            raise
        self._text, self._synchronized = text, True
        if restart:
            await self.flush_spans()
            await self._restart()

    async def _restart(self) -> None:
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

    async def flush_spans(self) -> None:
        """It sends spans in batches, and its log says which are due."""
        if self._collector:
            await self.flush()
            due, self._last_span = self._last_span, None
            if due:
                await self._collector.wait_for(due)

    def _log_request(self, line: bytes) -> None:
        """The labs need JSON, so agentgateway always writes that. For `format: text` it is printed too."""
        self._access_log.write(line)
        if self._prints or self._collector:
            entry = json.loads(line)
            self._last_span = entry.get("span.id", self._last_span)
            if self._prints:
                sys.stdout.write(as_text(entry, _added_fields(self._text)))

    async def _requests_ended(self) -> int | None:
        if self._metrics_address == "off":
            return None
        async with aiohttp.request("GET", f"http://{self._metrics_address}/metrics") as reply:
            return sum(map(int, _REQUEST_COUNT.findall(await reply.text())))

    async def _collect_spans(self, tracing: dict[str, Any]) -> Collector | None:
        """A collector that only agentgateway can speak to keeps its spans, and the labs get none."""
        endpoint = str(tracing.get("otlpEndpoint", ""))
        plain_http = tracing.get("otlpProtocol") == "http" and not tracing.keys() & {"headers", "path"}
        if plain_http and _COLLECTOR.fullmatch(endpoint):
            forward_to = collector_url(self._context, endpoint)
        elif _COURSES_COLLECTOR.fullmatch(endpoint):
            forward_to = collector_url(self._context)
        else:
            return None
        return await self._resources.enter_async_context(collecting(self._context, forward_to))


@lru_cache(maxsize=1)
def _added_fields(config: str) -> set[str]:
    found = sections(
        yaml.load(config, yaml.CSafeLoader), "config.logging.fields.add", "frontendPolicies.*.add"
    )
    return {name for _, added in found for name in added}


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
            "flush_spans": supervisor.flush_spans,
            "pid": lambda: supervisor.program.pid,
        }
        await supervisor.flush_spans()
        supervisor.program.stop()
