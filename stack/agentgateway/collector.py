"""An OTLP/HTTP collector that writes agentgateway's spans where the other services write theirs."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import aiohttp
from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from stack.support.ports import LOOPBACK, bind
from stack.support.service import Context
from stack.support.tracing import span_file, traces_url

MAX_BATCH_BYTES = 64 * 2**20
FORWARD_TIMEOUT_S = 2
_PROTOBUF = "application/x-protobuf"


@asynccontextmanager
async def collecting(context: Context, forward_to: str | None) -> AsyncIterator[dict[str, str]]:
    """Yields the variables that make agentgateway send its spans here, and soon after each one ends."""

    async def receive(request: web.Request) -> web.Response:
        body = await request.read()
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            rows = (_row(context.name, span) for scope in resource.scope_spans for span in scope.spans)
            file.write("".join(json.dumps(row, default=str) + "\n" for row in rows))
        if forward_to:
            with suppress(aiohttp.ClientError, TimeoutError):  # As in OTLP's own exporters, they are lost.
                await (await client.post(traces_url(forward_to), data=body)).release()
        return web.Response(content_type=_PROTOBUF)

    app = web.Application(client_max_size=MAX_BATCH_BYTES)
    app.router.add_post("/{path:.*}", receive)
    runner, listener = web.AppRunner(app, shutdown_timeout=0), bind(0)
    timeout = aiohttp.ClientTimeout(FORWARD_TIMEOUT_S)
    with span_file(context) as file:
        async with aiohttp.ClientSession(headers={"content-type": _PROTOBUF}, timeout=timeout) as client:
            await runner.setup()
            await web.SockSite(runner, listener).start()
            try:
                yield {
                    "OTLP_ENDPOINT": f"http://{LOOPBACK}:{listener.getsockname()[1]}",
                    "OTLP_PROTOCOL": "http",
                    "OTEL_BSP_SCHEDULE_DELAY": "20",  # In milliseconds.
                }
            finally:
                await runner.cleanup()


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
