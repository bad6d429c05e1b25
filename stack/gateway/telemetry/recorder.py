"""Describe a finished request once, and hand that to the log, the counters and the span."""

import time
from contextlib import AsyncExitStack

from opentelemetry.trace import Span

from stack.gateway.exchange import Exchange
from stack.gateway.telemetry.access_log import AccessLog
from stack.gateway.telemetry.metrics import Metrics, PriceStatus
from stack.gateway.telemetry.settings import Logging, Tracing
from stack.gateway.telemetry.spans import Spans
from stack.support.service import Context

MAX_FIELD_LENGTH = 2048  # Callers choose some values, and must not be able to fill the disk with them.
# The standard fields, in the order of a line. One that has no value is left out.
_IN_ORDER = dict.fromkeys((
    "gateway", "listener", "route", "endpoint", "src.addr",
    "http.method", "http.host", "http.path", "http.version", "http.status",
    "trace.id", "span.id", "jwt.sub", "protocol",
    "a2a.method", "a2a.response.outcome", "a2a.response.error_code", "a2a.result.kind", "a2a.task.state",
    "mcp.method.name", "mcp.target", "mcp.resource.type", "mcp.resource.uri", "gen_ai.tool.name",
    "gen_ai.prompt.name", "mcp.session.id", "mcp.error.code", "mcp.error.message",
    "gen_ai.operation.name", "gen_ai.provider.name", "gen_ai.request.model", "gen_ai.response.model",
    "gen_ai.usage.input_tokens", "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.output_tokens", "agw.ai.usage.cost.total",
    "gen_ai.usage.output_audio_tokens", "gen_ai.request.temperature", "gen_ai.request.top_p",
    "gen_ai.request.max_tokens", "gen_ai.request.frequency_penalty", "gen_ai.request.presence_penalty",
    "gen_ai.request.seed", "retry.attempt", "error", "reason", "duration",
))  # fmt: skip


class Telemetry:
    def __init__(
        self,
        logging: Logging,
        tracing: Tracing | None,
        price_status: PriceStatus,
        context: Context,
        resources: AsyncExitStack,
    ) -> None:
        self.metrics = Metrics(price_status)
        self.access_log = AccessLog(logging, context)
        resources.callback(self.access_log.close)
        self._spans = Spans(tracing, context, resources)

    def start_span(self, exchange: Exchange) -> Span | None:
        return self._spans.start(exchange)

    def record(self, exchange: Exchange, status: int | None, size: int, span: Span | None) -> None:
        """`status` is None if the client left before there was one."""
        seconds = time.perf_counter() - exchange.started
        known = {
            **_IN_ORDER,
            "gateway": "default/default",
            "listener": exchange.listener,
            "route": exchange.route and f"default/{exchange.route}",
            "src.addr": f"{exchange.source[0]}:{exchange.source[1]}",
            "http.method": exchange.method,
            "http.host": exchange.hostname,
            "http.path": exchange.with_query(exchange.path),
            "http.version": exchange.version,
            "http.status": status,
            "protocol": exchange.protocol,
            **exchange.log,
            "duration": f"{int(seconds * 1000)}ms",
        }
        fields = {
            name: value[:MAX_FIELD_LENGTH] if type(value) is str else value
            for name, value in known.items()
            if value is not None
        }
        if status is None or fields.get("reason") in ("Timeout", "UpstreamFailure"):
            exchange.variables.pop("llm", None)  # Metrics and added fields know only answered calls.
        self.metrics.count_request(exchange, fields, seconds, size)
        self.access_log.write(exchange, fields)
        if span:
            self._spans.end(span, exchange, fields)
