"""An OTLP/HTTP collector that writes agentgateway's spans where the other services write theirs."""

import asyncio
import json
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, TextIO

import aiohttp
from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from stack.support.ports import LOOPBACK, bind
from stack.support.service import Context
from stack.support.tracing import span_file

MAX_BATCH_BYTES = 64 * 2**20
FORWARD_TIMEOUT_S = 2
BATCH_DELAY_S = 0.02
SPAN_LAG_S = 2  # A span that has not come by now is one that its caller asked not to be recorded.
_PROTOBUF = "application/x-protobuf"


class Collector:
    def __init__(self, service: str, file: TextIO, port: int, forward_to: str | None) -> None:
        self._service, self._file, self._forward_to = service, file, forward_to
        self._latest: deque[str] = deque(maxlen=4096)
        self.forwarding: set[asyncio.Task[None]] = set()
        # These make agentgateway send its spans here, soon after each one ends.
        self.variables = {
            "OTLP_ENDPOINT": f"http://{LOOPBACK}:{port}",
            "OTLP_PROTOCOL": "http",
            "OTEL_SERVICE_NAME": service,
            "OTEL_BSP_SCHEDULE_DELAY": f"{BATCH_DELAY_S * 1000:.0f}",
        }

    async def receive(self, request: web.Request) -> web.Response:
        body = await request.read()
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            rows = [_row(self._service, span) for scope in resource.scope_spans for span in scope.spans]
            self._file.write("".join(json.dumps(row, default=str) + "\n" for row in rows))
            self._latest.extend(row["span_id"] for row in rows)
        if self._forward_to:  # In a task, so that a slow collector does not hold up the next batch.
            task = asyncio.create_task(_forward(self._forward_to, body))
            self.forwarding.add(task)
            task.add_done_callback(self.forwarding.discard)
        return web.Response(content_type=_PROTOBUF)

    async def wait_for(self, span_id: str) -> None:
        """Spans come in the order that their requests ended, so this waits for the earlier ones too."""
        with suppress(TimeoutError):
            async with asyncio.timeout(SPAN_LAG_S):
                while span_id not in self._latest:
                    await asyncio.sleep(0.005)
        await asyncio.sleep(2 * BATCH_DELAY_S)  # Its children may be in the next batch.


@asynccontextmanager
async def collecting(context: Context, forward_to: str | None) -> AsyncIterator[Collector]:
    with span_file(context) as file, bind(0) as listener:
        collector = Collector(context.name, file, listener.getsockname()[1], forward_to)
        app = web.Application(client_max_size=MAX_BATCH_BYTES)
        app.router.add_post("/{path:.*}", collector.receive)
        runner = web.AppRunner(app, shutdown_timeout=0)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        try:
            yield collector
        finally:
            await runner.cleanup()
            await asyncio.gather(*collector.forwarding)


async def _forward(url: str, body: bytes) -> None:
    headers, timeout = {"content-type": _PROTOBUF}, aiohttp.ClientTimeout(FORWARD_TIMEOUT_S)
    with suppress(aiohttp.ClientError, TimeoutError):  # As in OTLP's own exporters, the spans are then lost.
        async with aiohttp.request("POST", url, data=body, headers=headers, timeout=timeout):
            pass


def _row(service: str, span: Span) -> dict[str, Any]:
    values = ((pair.key, pair.value, pair.value.WhichOneof("value")) for pair in span.attributes)
    return {
        "trace_id": span.trace_id.hex(),
        "span_id": span.span_id.hex(),
        "parent_id": span.parent_span_id.hex() if any(span.parent_span_id) else None,
        "service": service,
        "name": span.name,
        "start_ns": span.start_time_unix_nano,
        "end_ns": span.end_time_unix_nano,
        "status": Status.StatusCode.Name(span.status.code).removeprefix("STATUS_CODE_"),
        "attributes": {key: getattr(value, kind) for key, value, kind in values if kind},
    }
