"""A span for each traced request. The backend learns of it from the W3C `traceparent` header."""

import random
import re
from contextlib import AsyncExitStack
from typing import Any

from opentelemetry.context import Context as TraceContext
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF, ALWAYS_ON, ParentBased
from opentelemetry.trace import NonRecordingSpan, Span, SpanContext, SpanKind, TraceFlags, set_span_in_context

from stack.gateway.exchange import Exchange
from stack.gateway.telemetry.settings import Tracing
from stack.support.service import Context
from stack.support.tracing import tracing

# A version, the trace, the caller's span and flags. Unlike the standard, agentgateway takes capitals and `+`.
_TRACEPARENT = re.compile("-".join(f"([+0-9a-f][0-9a-f]{{{size - 1}}})" for size in (2, 32, 16, 2)), re.I)
_NEW_TRACE = (0, 0, 0, TraceFlags.SAMPLED)
_MCP_STEPS = {"GET": "get_stream", "DELETE": "delete_session"}


class Spans:
    def __init__(self, settings: Tracing | None, context: Context, resources: AsyncExitStack) -> None:
        if settings is None:
            # Nothing is recorded, but a caller's trace still gets a new span id, in the log and the header.
            self._random_share, self._client_share = 0.0, 1.0
            self._tracer = TracerProvider(ALWAYS_OFF, shutdown_on_exit=False).get_tracer("gateway")
            return
        self._random_share, self._client_share = settings.random_sampling, settings.client_sampling
        host, port, path = settings.otlp_endpoint
        url = f"http://{host}:{port}{path}" if settings.otlp_protocol == "http" else None
        self._tracer = resources.enter_context(tracing(context, ParentBased(ALWAYS_ON), url))

    def start(self, exchange: Exchange) -> Span | None:
        caller = _read(exchange.headers.get("traceparent"))
        if random.random() >= (self._client_share if caller else self._random_share):
            return None
        version, trace_id, parent_id, flags = caller or _NEW_TRACE
        parent = NonRecordingSpan(SpanContext(trace_id, parent_id, True, TraceFlags(flags)))
        span = self._tracer.start_span(
            "unknown", set_span_in_context(parent, TraceContext()), SpanKind.SERVER
        )
        ids = span.get_span_context()
        trace, own = f"{ids.trace_id:032x}", f"{ids.span_id:016x}"
        exchange.headers["traceparent"] = f"{version:02x}-{trace}-{own}-{flags:02x}"
        exchange.log |= {"trace.id": trace, "span.id": own}
        return span if span.is_recording() else None  # A caller's flags can say "do not record this".

    def end(self, span: Span, exchange: Exchange, fields: dict[str, Any]) -> None:
        """As in agentgateway v1.4.1, no span is marked as an error. A refusal shows in its attributes."""
        if exchange.path_pattern:
            span.update_name(f"{exchange.method} {exchange.path_pattern}")
        span.set_attributes(fields | {"url.scheme": "http"})  # It says `http` for TLS too.
        if exchange.version == "HTTP/1.1":
            span.set_attribute("network.protocol.version", "1.1")
        if exchange.mcp_times and (name := _mcp_step(fields)):
            began, ended = exchange.mcp_times
            step = self._tracer.start_span(name, set_span_in_context(span), SpanKind.SERVER, start_time=began)
            step.end(ended)
        span.end()


def _read(traceparent: str | None) -> tuple[int, ...] | None:
    """A header that is not valid counts as none."""
    if not (found := traceparent and _TRACEPARENT.fullmatch(traceparent)):
        return None
    version, trace_id, parent_id, flags = (int(part, 16) for part in found.groups())
    return (version, trace_id, parent_id, flags) if version != 0xFF and trace_id and parent_id else None


def _mcp_step(fields: dict[str, Any]) -> str | None:
    """The child span's name, such as `tools/list`. A message for one target has that target's name too."""
    if method := fields.get("mcp.method.name"):
        return f"{method} {fields.get('mcp.target', '')}".rstrip()
    return _MCP_STEPS.get(fields["http.method"]) if "mcp.session.id" in fields else None
