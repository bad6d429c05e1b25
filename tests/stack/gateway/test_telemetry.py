import re
from datetime import datetime

import pytest
from prometheus_client import generate_latest

from stack.gateway.telemetry.metrics import MAX_SERIES, Metrics
from stack.launcher import ConfigError
from tests.stack.gateway.bench import NOBODY, bucket, bundled_only, document, eventually

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
TRACEPARENT = f"00-{TRACE}-00f067aa0ba902b7-01"
COLLECTOR = {"otlpEndpoint": "http://localhost:4317"}


@bundled_only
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
        "http.path": "/a?b=1", "http.version": "HTTP/1.1", "http.status": 200, "protocol": "http",
    }  # fmt: skip


def test_a_policy_that_answers_first_is_counted_as_plain_http(gateway):
    gateway.restart(gateway.route(a2a={}, localRateLimit=[bucket(1)]))
    gateway.post(), gateway.post()
    route = {
        "bind": f"bind/{gateway.stack.ports.actual[3001]}",
        "gateway": "default/default",
        "listener": "default",
        "route": "default/route0",
    }
    common = route | {"route_rule": "unknown", "method": "POST"}
    served = {
        "backend": "/gateway/default/default/route0/backend0",
        "protocol": "a2a",
        "status": "200",
        "reason": "Upstream",
    }
    refused = {"backend": "unknown", "protocol": "http", "status": "429", "reason": "RateLimit"}
    samples = sorted(gateway.samples("requests_total"), key=lambda sample: sample.labels["status"])
    assert [(sample.labels, sample.value) for sample in samples] == [
        (common | served, 1),
        (common | refused, 1),
    ]
    assert (
        gateway.count("response_bytes_total", status="200"),
        gateway.count("request_duration_seconds_count"),
    ) == (2, 2)


def test_callers_cannot_grow_the_metrics_without_end():
    metrics = Metrics(lambda models: "NoCatalog")
    for number in range(3 * MAX_SERIES):
        metrics.count_guard("Request", str(number))
    assert generate_latest(metrics.registry).count(b"\nagentgateway_guardrail_checks_total") == MAX_SERIES + 1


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


@bundled_only
def test_a_callers_words_cannot_pass_for_another_field_or_line_of_text(gateway):
    gateway.restart(gateway.route(a2a={}), logging={"format": "text"})
    gateway.post(json={"method": "a reason=Forged\nb\u2028"})
    assert gateway.logged["a2a.method"].startswith("a reason")
    assert ' a2a.method="a reason=Forged\\nb\\u2028" ' in gateway.output.splitlines()[-1]


@bundled_only
@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"frontendPolicies": {"tracing": {}}}, "agentgateway has `tracing`, but"),
        ({"frontendPolicies": {"networkAuthorization": {}}}, "agentgateway has `networkAuthorization`, but"),
        ({"frontendPolicies": {"accessLog": {"otlp": {}}}}, "agentgateway has `otlp`, but"),
        ({"frontendPolicies": {"accessLog": {}, "logging": {}}}, "another name for `accessLog`"),
        (
            {"frontendPolicies": {"logging": {}}, "config": {"logging": {"filter": "true"}}},
            r"line \d+: frontendPolicies.logging: cannot be used together with",
        ),
        (
            {"config": {"tracing": COLLECTOR | {"randomSampling": "True"}}},
            "should be true, false or a number",
        ),
    ],
)
def test_a_refused_setting_is_named(gateway, keys, message):
    with pytest.raises(ConfigError, match=message):
        gateway.stack.load_config(document(**keys))


def test_a_share_of_the_requests_is_traced(gateway):
    gateway.restart(tracing=COLLECTOR | {"randomSampling": 0.5})
    before = len(gateway.stack.spans())
    for _ in range(40):  # The chance that all or none are traced is below one in 10**11.
        gateway.get()
    logged = {line["span.id"] for line in gateway.stack.access_log()[-40:] if "span.id" in line}
    assert 0 < len(logged) < 40
    assert {span["span_id"] for span in gateway.stack.spans()[before:]} == logged


@pytest.mark.parametrize(("written", "called"), [("", "/v1/traces"), ("/otlp?a=b", "/otlp?a=b")])
def test_spans_reach_an_otlp_collector_and_the_stack(gateway, second_backend, written, called):
    second_backend.always(b"")
    gateway.restart(
        tracing={"otlpEndpoint": f"http://{second_backend.host}{written}", "otlpProtocol": "http"}
    )
    gateway.get(headers={"traceparent": TRACEPARENT})
    (export,) = eventually(lambda: second_backend.seen)
    assert (export.path, export.headers["content-type"]) == (called, "application/x-protobuf")
    assert bytes.fromhex(TRACE) in export.body
    assert gateway.stack.spans(TRACE)[-1]["span_id"] == gateway.logged["span.id"]


def test_a_span_outlives_a_restart_and_a_collector_that_is_down(gateway):
    gateway.restart(tracing={"otlpEndpoint": f"http://{NOBODY}", "otlpProtocol": "http"})
    assert gateway.get(headers={"traceparent": TRACEPARENT}).status_code == 200
    gateway.stack.stop("gateway")
    assert gateway.stack.spans(TRACE)[-1]["span_id"] == gateway.logged["span.id"]
