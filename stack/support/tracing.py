"""OpenTelemetry spans, written to `spans/SERVICE.jsonl` in the state folder and, if set, sent by OTLP."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO
from urllib.parse import urljoin, urlsplit

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import (
    BatchSpanProcessor,
    SimpleSpanProcessor,
    SpanExporter,
    SpanExportResult,
)
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF, ParentBased, Sampler
from opentelemetry.trace import Tracer

from stack.support.service import Context

OTLP_GRPC_PORT = 4317  # The standard port. Spans for a collector there go to the stack's span files.
# The gateway decides what is traced, so a request that goes around it leaves no span.
FOLLOW_THE_CALLER = ParentBased(ALWAYS_OFF)


class _SpanFile(SpanExporter):
    def __init__(self, service: str, file: TextIO) -> None:
        self._service = service
        self._file = file

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        for span in spans:
            assert span.context is not None
            row = {
                "trace_id": f"{span.context.trace_id:032x}",
                "span_id": f"{span.context.span_id:016x}",
                "parent_id": f"{span.parent.span_id:016x}" if span.parent else None,
                "service": self._service,
                "name": span.name,
                "start_ns": span.start_time,
                "end_ns": span.end_time,
                "status": span.status.status_code.name,
                "attributes": dict(span.attributes or {}),
            }
            self._file.write(json.dumps(row) + "\n")
        return SpanExportResult.SUCCESS


def span_file(context: Context) -> TextIO:
    path = context.state / "spans" / f"{context.name}.jsonl"
    path.parent.mkdir(exist_ok=True)
    return path.open("a", encoding="utf-8", buffering=1)


def collector_url(context: Context, configured: str | None = None) -> str | None:
    """The stack's setting comes first. A gateway config's endpoint keeps its own path, if it has one."""
    if base := context.settings.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
        return f"{base.rstrip('/').removesuffix('/v1/traces')}/v1/traces"
    if configured and urlsplit(configured).path in ("", "/"):
        return urljoin(configured, "/v1/traces")
    return configured


@contextmanager
def tracing(
    context: Context, sampler: Sampler = FOLLOW_THE_CALLER, otlp_endpoint: str | None = None
) -> Iterator[Tracer]:
    """The provider is not made global: the SDKs would add dozens of spans about their internals."""
    provider = TracerProvider(sampler, Resource({"service.name": context.name}), shutdown_on_exit=False)
    with span_file(context) as file:
        provider.add_span_processor(SimpleSpanProcessor(_SpanFile(context.name, file)))
        if url := collector_url(context, otlp_endpoint):
            from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

            exporter = OTLPSpanExporter(url, timeout=2)
            provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=500))
        try:
            yield provider.get_tracer("a2a-gateway-lab")
        finally:
            provider.shutdown()
