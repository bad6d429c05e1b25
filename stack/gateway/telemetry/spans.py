"""One span for each traced request. The backend learns of it from the W3C `traceparent` header."""

from contextlib import AsyncExitStack
from typing import Any

from opentelemetry.context import Context as TraceContext
from opentelemetry.sdk.trace.sampling import ParentBased, TraceIdRatioBased
from opentelemetry.trace import Span, SpanKind, StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from stack.gateway.exchange import Exchange
from stack.gateway.telemetry.settings import Tracing
from stack.support.service import Context
from stack.support.tracing import tracing

_W3C = TraceContextTextMapPropagator()


class Spans:
    def __init__(self, settings: Tracing, context: Context, resources: AsyncExitStack) -> None:
        from_client = TraceIdRatioBased(settings.client_sampling)
        sampler = ParentBased(TraceIdRatioBased(settings.random_sampling), from_client, from_client)
        host, port, path = settings.otlp_endpoint
        endpoint = f"http://{host}:{port}{path}" if settings.otlp_protocol == "http" else None
        endpoint = context.settings.get("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
        self._tracer = resources.enter_context(tracing(context, sampler, endpoint))

    def start(self, exchange: Exchange) -> Span | None:
        parent = _W3C.extract(exchange.headers, TraceContext())
        span = self._tracer.start_span(f"{exchange.method} {exchange.path}", parent, SpanKind.SERVER)
        if not span.is_recording():
            return None
        _W3C.inject(exchange.headers, set_span_in_context(span))
        ids = span.get_span_context()
        exchange.log |= {"trace.id": f"{ids.trace_id:032x}", "span.id": f"{ids.span_id:016x}"}
        return span

    @staticmethod
    def end(span: Span, fields: dict[str, Any]) -> None:
        span.set_attributes({name: value for name, value in fields.items() if isinstance(value, str | int)})
        if "error" in fields or fields.get("http.status", 0) >= 500:
            span.set_status(StatusCode.ERROR)
        span.end()
