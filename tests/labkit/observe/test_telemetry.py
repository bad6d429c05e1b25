import json
import queue
import secrets
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from labkit import views
from labkit.errors import LabError
from labkit.observe import telemetry
from labkit.views.waterfall import MAX_SPANS, MAX_TRACES
from labkit.wire import a2a
from labkit.wire.client import client_for
from stack.launcher import Stack

TRACED = {"gateway", "agent", "tools", "model"}
QUESTION = "What is the status of inventory?"


@pytest.fixture(scope="module")
def stack():
    with Stack(sorted(TRACED)) as stack:
        yield stack


@pytest.fixture
def http(stack):
    stack.reset()
    with client_for(stack) as client:
        yield client


def ask(http, url):
    trace_id = secrets.token_hex(16)
    a2a.task(http.post(url, json=a2a.send(QUESTION), headers={"traceparent": f"00-{trace_id}-{'1' * 16}-01"}))
    return trace_id


def span(name, parent=None, start=0, end=10, trace="t", status="UNSET", **attributes):
    return {
        "trace_id": trace, "span_id": name, "parent_id": parent, "service": "s", "name": name,
        "start_ns": start * 10**6, "end_ns": end * 10**6, "status": status, "attributes": attributes,
    }  # fmt: skip


def test_one_trace_spans_gateway_agent_tools_and_model(stack, http):
    ask(http, stack.urls["gateway_a2a"])
    spans = telemetry.spans(stack, ask(http, stack.urls["gateway_a2a"]))
    assert set(spans.service) == TRACED
    assert spans[~spans.parent_id.isin(spans.span_id)].name.tolist() == ["POST /*"]
    assert (spans.duration_ms > 0).all()
    assert len(views.waterfall(spans).text.splitlines()) == 1 + len(spans)


def test_a_refusal_is_in_the_log_the_counter_and_the_trace(stack, http):
    def counted():
        rows = telemetry.metrics(stack).query("name == 'agentgateway_requests_total' and status == '406'")
        return rows.value.sum()

    before = counted()
    assert http.post(f"{stack.urls['gateway_mcp']}/mcp", headers={"Accept": "text/html"}).status_code == 406
    assert counted() == before + 1
    line = telemetry.logs(stack).iloc[-1]
    assert (line["http.status"], line["reason"]) == (406, "MCP")
    assert telemetry.spans(stack, line["trace.id"]).span_id.tolist() == [line["span.id"]]


def test_gaps_in_a_column_leave_its_numbers_whole_and_drawable(stack, http):
    ask(http, stack.urls["gateway_a2a"])
    tokens = telemetry.logs(stack)[["gen_ai.usage.input_tokens"]]
    assert tokens.isna().any(axis=None)
    assert all(cell.isdigit() for cell in views.table(tokens).text.split()[1:])


def test_no_evidence_gives_no_rows_with_the_usual_columns():
    with Stack([]) as idle:
        assert telemetry.logs(idle).query("reason == 'JwtAuth'").empty
        assert views.waterfall(telemetry.spans(idle).query("service == 'agent'")).text == "No spans."
        with pytest.raises(LabError, match="not running"):
            telemetry.metrics(idle)


def test_a_span_that_is_half_written_is_left_for_next_time():
    with Stack([]) as idle:
        (idle.state / "spans").mkdir()
        (idle.state / "spans" / "agent.jsonl").write_text(json.dumps(span("whole")) + '\n{"trace_id": "')
        assert telemetry.spans(idle).name.tolist() == ["whole"]


def test_a_waterfall_nests_places_and_flags_spans():
    spans = [span("late", "root", 5, 10, status="ERROR", **{"http.status": 503}), span("root", "unrecorded")]
    view = views.waterfall([*spans, span("early", "root", 1, 4), span("inner", "early", 2, 3)])
    assert view.text.splitlines()[1:] == [
        "|##############################|    10.0 ms  s: root",
        "|   #########                  |     3.0 ms    s: early",
        "|      ###                     |     1.0 ms      s: inner",
        "|               ###############|     5.0 ms    s: late 503 ✗ error",
    ]
    assert "margin-left:50.0%;width:50.0%" in view.html
    assert "503 ✗ error" in view.html


def test_a_waterfall_tells_the_gateways_spans_apart():
    refusal = span("POST /*", listener="llm", reason="RateLimit", **{"http.status": 429})
    assert views.waterfall([refusal]).text.endswith("s (llm): POST /* 429 RateLimit")


def test_a_waterfall_keeps_text_as_text():
    markup = '"><script>alert(1)</script>'
    view = views.waterfall([span(markup, trace=markup, **{"http.status": markup}) | {"service": markup}])
    assert "<script" not in view.html
    assert view.text.count(markup) == 4


def test_a_waterfall_says_what_it_leaves_out():
    chain = [span(str(n), str(n - 1), n, n + 1) for n in range(2000)]
    assert f"{2000 - MAX_SPANS} more spans" in views.waterfall(chain).text
    assert f"latest {MAX_TRACES} of 9" in views.waterfall([span("a", trace=str(n)) for n in range(9)]).text


@pytest.fixture
def collector():
    received = queue.Queue()

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            export = ExportTraceServiceRequest.FromString(
                self.rfile.read(int(self.headers["content-length"]))
            )
            for batch in export.resource_spans:
                service = {one.key: one.value.string_value for one in batch.resource.attributes}
                for one in batch.scope_spans[0].spans:
                    received.put((self.path, one.trace_id.hex(), service["service.name"]))
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", received
        server.shutdown()


def services_heard(received, trace_id):
    heard = set()
    with suppress(queue.Empty):
        while heard != TRACED:
            path, trace, service = received.get(timeout=30)
            if (path, trace) == ("/v1/traces", trace_id):
                heard.add(service)
    return heard


def test_the_otlp_setting_sends_every_services_spans_to_a_collector(collector):
    endpoint, received = collector
    settings = {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint}
    with Stack(sorted(TRACED), settings=settings) as stack, client_for(stack) as http:
        assert services_heard(received, ask(http, stack.urls["gateway_a2a"])) == TRACED


def test_labkit_up_takes_an_otlp_endpoint(collector):
    endpoint, received = collector
    command = [sys.executable, "-m", "labkit", "up", "--json", "--free-ports", "--otlp-endpoint", endpoint]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as up, httpx.Client(trust_env=False) as http:
        try:
            http.timeout = 60
            url = json.loads(up.stdout.readline())["urls"]["gateway_a2a"]
            assert services_heard(received, ask(http, url)) == TRACED
        finally:
            up.terminate()
