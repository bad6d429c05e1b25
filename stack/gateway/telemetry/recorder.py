"""Describe a finished request once, and hand that to the log, the counters and the span."""

import time
from contextlib import AsyncExitStack

from opentelemetry.trace import Span

from stack.gateway.exchange import Exchange
from stack.gateway.telemetry.access_log import AccessLog
from stack.gateway.telemetry.metrics import Metrics
from stack.gateway.telemetry.settings import Logging, Tracing
from stack.gateway.telemetry.spans import Spans
from stack.support.service import Context

MAX_FIELD_LENGTH = 2048  # Callers choose some values, and must not be able to fill the disk with them.


class Telemetry:
    def __init__(
        self, logging: Logging, tracing: Tracing | None, context: Context, resources: AsyncExitStack
    ) -> None:
        self.metrics = Metrics()
        self.access_log = AccessLog(logging, context)
        resources.callback(self.access_log.close)
        self._spans = Spans(tracing, context, resources)

    def start_span(self, exchange: Exchange) -> Span | None:
        return self._spans.start(exchange)

    def record(self, exchange: Exchange, status: int | None, size: int, span: Span | None) -> None:
        """`status` is None if the client left before there was one."""
        seconds = time.perf_counter() - exchange.started
        fields = {
            "gateway": "default/default",
            "listener": exchange.listener,
            "route": exchange.route and f"default/{exchange.route}",
            "endpoint": None,  # A None keeps a field's place in the line, until `exchange.log` fills it in.
            "src.addr": f"{exchange.source[0]}:{exchange.source[1]}",
            "http.method": exchange.method,
            "http.host": exchange.hostname,
            "http.path": exchange.with_query(exchange.path),
            "http.version": exchange.version,
            "http.status": status,
            "trace.id": None,
            "span.id": None,
            "jwt.sub": None,
            "protocol": exchange.protocol,
            **exchange.log,
            "duration": f"{int(seconds * 1000)}ms",
        }
        for name, value in tuple(fields.items()):
            if value is None:
                del fields[name]
            elif type(value) is str and len(value) > MAX_FIELD_LENGTH:
                fields[name] = value[:MAX_FIELD_LENGTH]
        self.metrics.count_request(exchange, fields, seconds, size)
        self.access_log.write(exchange, fields)
        if span:
            self._spans.end(span, exchange, fields)
