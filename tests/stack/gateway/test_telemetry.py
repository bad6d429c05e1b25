import json
import re
from datetime import datetime

import pytest

from stack.gateway.telemetry.metrics import MAX_SERIES, Metrics
from tests.stack.gateway.bench import bucket, eventually

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
TRACEPARENT = f"00-{TRACE}-00f067aa0ba902b7-01"
COLLECTOR = {"otlpEndpoint": "http://localhost:4317"}


def test_a_log_line_has_agentgateways_fields_and_the_stacks_time(gateway, backend):
    gateway.load(a2a={})
    gateway.stack.advance_clock(86_400)
    before = gateway.stack.clock.now()
    gateway.get("/a?b=1")
    line = gateway.logged
    assert re.fullmatch(r".*\.\d{6}Z", line["time"])
    assert before <= datetime.fromisoformat(line.pop("time")).timestamp() <= gateway.stack.clock.now()
    assert re.fullmatch(r"\d+ms", line.pop("duration")) and re.fullmatch(
        r"127\.0\.0\.1:\d+", line.pop("src.addr")
    )
    assert line == {
        "level": "info", "scope": "request", "gateway": "default/default", "listener": "default",
        "route": "default/route0", "endpoint": backend.host, "http.method": "GET", "http.host": "127.0.0.1",
        "http.path": "/a?b=1", "http.version": "HTTP/1.1", "http.status": 200, "protocol": "a2a",
    }  # fmt: skip


def test_a_policy_that_answers_first_is_counted_as_plain_http(gateway):
    gateway.restart(gateway.route(a2a={}, localRateLimit=[bucket(1)]))
    gateway.get(), gateway.get()
    route = {
        "bind": f"bind/{gateway.stack.ports.actual[3001]}",
        "gateway": "default/default",
        "listener": "default",
        "route": "default/route0",
    }
    common = route | {"route_rule": "unknown", "method": "GET"}
    served = {
        "backend": "/gateway/default/default/route0/backend0",
        "protocol": "a2a",
        "status": "200",
        "reason": "Upstream",
    }
    refused = {"backend": "unknown", "protocol": "http", "status": "429", "reason": "RateLimit"}
    assert [(sample.labels, sample.value) for sample in gateway.samples("requests_total")] == [
        (common | served, 1),
        (common | refused, 1),
    ]
    assert (
        gateway.count("response_bytes_total", status="200"),
        gateway.count("request_duration_seconds_count"),
    ) == (2, 2)


def test_callers_cannot_grow_the_metrics_without_end():
    metrics = Metrics()
    for number in range(3 * MAX_SERIES):
        metrics.count_guard("Request", str(number))
    assert metrics.page().count(b"\nagentgateway_guardrail_checks_total") == MAX_SERIES + 1


def test_the_log_can_be_filtered_reshaped_and_printed_as_text(gateway, backend):
    fields = {"add": {"team": 'request.headers["x-team"]', "absent": "jwt.sub"}, "remove": ["src.addr"]}
    gateway.restart(logging={"filter": "response.code >= 400", "fields": fields})
    backend.always(b"no", 404)
    gateway.get("/kept", headers={"x-team": "ops http.status=200"})
    backend.always(b"ok")
    gateway.get("/dropped")
    assert gateway.logged["http.path"] == "/kept"
    assert not {"src.addr", "absent"} & gateway.logged.keys()
    assert re.search(r'\tinfo\trequest .*http\.status=404 .*team="ops http.status=200"\n', gateway.output)


@pytest.mark.parametrize(
    ("sampling", "brought", "traced"),
    [
        (None, True, False),
        ({}, False, False),
        ({}, True, True),
        ({"clientSampling": False}, True, False),
        ({"randomSampling": True}, False, True),
    ],
)
def test_which_requests_are_traced(gateway, backend, sampling, brought, traced):
    gateway.restart(tracing=None if sampling is None else COLLECTOR | sampling)
    gateway.get(headers={"traceparent": TRACEPARENT} if brought else {})
    line, forwarded = gateway.logged, backend.seen[0].headers["traceparent"]
    if not traced:
        assert ("trace.id" in line, forwarded) == (False, TRACEPARENT if brought else None)
        return
    span = json.loads((gateway.stack.state / "spans" / "gateway.jsonl").read_text().splitlines()[-1])
    assert (
        forwarded.split("-")[1:3]
        == [line["trace.id"], line["span.id"]]
        == [span["trace_id"], span["span_id"]]
    )
    assert (line["trace.id"] == TRACE, span["parent_id"]) == (
        brought,
        "00f067aa0ba902b7" if brought else None,
    )
    assert span["attributes"]["http.status"] == 200


def test_spans_reach_an_otlp_collector(gateway, second_backend):
    second_backend.always(b"")
    gateway.restart(tracing={"otlpEndpoint": f"http://{second_backend.host}", "otlpProtocol": "http"})
    gateway.get(headers={"traceparent": TRACEPARENT})
    (export,) = eventually(lambda: second_backend.seen)
    assert export.path == "/v1/traces" and bytes.fromhex(TRACE) in export.body
