"""The access log, spans, counters and the gateway's own pages."""

import json
import random
import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from stack.launcher import ConfigError
from tests.stack.gateway.bench import JWT, NOBODY, TLS, UNTIL_RESET, bearer, bucket, document, eventually
from tests.stack.gateway.differential.observing import loads, observe, with_fixed_ports

SERVICES = ["tools"]
TRACE, CALLER = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
TRACEPARENT = f"00-{TRACE}-{CALLER}-01"
COLLECTOR = {"otlpEndpoint": "http://localhost:4317"}
TRACED = COLLECTOR | {"randomSampling": True}
COMPLETION = {
    "model": "m-1",
    "choices": [{"message": {"role": "assistant", "content": "fine"}}],
    "usage": {"prompt_tokens": 30, "completion_tokens": 20, "total_tokens": 50},
}
CHAT = {"model": "m", "messages": [{"role": "user", "content": "hello"}]}
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
ACCEPT = {"accept": "application/json, text/event-stream"}


def routes(gateway):
    """One route for each way in which a request can end."""
    host = gateway.backend.host
    model = {"name": "m", "hostOverride": host, "provider": {"openAI": {}}}
    tools = {"targets": [{"name": "ops", "mcp": {"host": "http://localhost:8000/mcp"}}]}
    guard = {"regex": {"action": "reject", "rules": [{"pattern": "."}]}}
    by_prefix = {
        "/plain": gateway.route(),
        "/slash/": gateway.route(),
        "/a2a": gateway.route(a2a={}),
        "/limited": gateway.route(localRateLimit=[bucket(0)]),
        "/forbidden": gateway.route(authorization={"rules": ["false"]}),
        "/jwt": gateway.route(jwtAuth=JWT),
        "/cors": gateway.route(cors={"allowOrigins": ["http://a.example"]}),
        "/changed": gateway.route(transformations={"request": {"set": {"x-team": '"set"'}}}),
        "/retried": gateway.route(retry={"attempts": 2, "codes": [200]}),
        "/down": gateway.route([{"host": NOBODY}]),
        "/empty": {},
        "/model": gateway.route([{"ai": model}]),
        "/both": gateway.route([{"ai": model}], a2a={}),
        "/model-down": gateway.route([{"ai": model | {"hostOverride": NOBODY}}]),
        "/guarded": gateway.route([{"ai": model}], ai={"promptGuard": {"request": [guard]}}),
        "/censored": gateway.route([{"ai": model}], ai={"promptGuard": {"response": [guard]}}),
        "/mcp": gateway.route([{"mcp": tools}], a2a={}),
        "/stateless": gateway.route([{"mcp": tools | {"statefulMode": "stateless"}}]),
    }
    matches = [{"path": {"exact": "/exact"}}, {"path": {"regex": "/r/[0-9]+"}}]
    named = gateway.route() | {"name": "named", "matches": matches}
    return [
        *(route | {"matches": [{"path": {"pathPrefix": path}}]} for path, route in by_prefix.items()),
        named,
    ]


def requests(gateway):
    preflight = {"origin": "http://a.example", "access-control-request-method": "GET"}
    paths = ["/plain/a?b=%22", "/slash/a", "/limited", "/forbidden", "/jwt", "/changed", "/retried", "/down"]
    return {
        **{path: ("GET", path, {}) for path in [*paths, "/empty", "/nowhere", "/exact", "/r/12"]},
        "a team": ("PUT", "/plain", {"headers": {"x-team": "ops", "host": "Desk.Example:80"}}),
        "HEAD": ("HEAD", "/limited", {}),
        "a token": ("GET", "/jwt", {"headers": bearer(gateway.stack.token("ops-admin"))}),
        "a preflight": ("OPTIONS", "/cors", {"headers": preflight}),
        "an A2A call": ("POST", "/a2a", {"json": {"method": "SendMessage"}}),
        "a model call": ("POST", "/model", {"json": CHAT}),
        "a model that is down": ("POST", "/model-down", {"json": CHAT}),
        "a guarded model call": ("POST", "/guarded", {"json": CHAT}),
        "a model behind a2a": ("POST", "/both", {"json": CHAT}),
        "a guarded answer": ("POST", "/censored", {"json": CHAT}),
        "a model call with options": ("POST", "/model", {"json": CHAT | {"temperature": 0.5, "seed": 1}}),
        "an MCP refusal": ("POST", "/mcp", {"json": {}}),
    }


def answer(gateway):
    """With no spaces, the body has the same size whether or not a gateway writes it anew."""
    body = json.dumps(COMPLETION, separators=(",", ":")).encode()
    gateway.backend.always(body, headers={"content-type": "application/json"})


def start(gateway, **config):
    answer(gateway)
    gateway.restart(*routes(gateway), **config)


def shape_the_log(gateway, policy, key="accessLog"):
    answer(gateway)
    gateway.stack.load_config(document(*routes(gateway), frontendPolicies={key: policy}))


def without_random_ids(value):
    """Each id that the gateway made up becomes its number, so that equal ids stay equal."""
    names = {TRACE: "the caller's trace", CALLER: "the caller's span"}
    text = re.sub(
        r"\b(?![0]+\b)([0-9a-f]{32}|[0-9a-f]{16})\b",
        lambda found: names.setdefault(found[0], f"id {len(names) - 1}"),
        json.dumps(value, sort_keys=True),
    )
    return json.loads(text)


def steady(fields):
    varying = ("time", "duration", "src.addr", "mcp.session.id")
    return {name: "varies" if name in varying else value for name, value in fields.items()}


def logged(gateway, chosen):
    """The lines that these requests leave. One read spares a wait for each line that is dropped."""
    before = len(gateway.stack.access_log())
    for method, path, options in chosen:
        gateway.request(method, path, **options)
    return with_fixed_ports(
        gateway, list(map(steady, gateway.stack.access_log()[before:])), [gateway.backend]
    )


def traced(gateway, send):
    """What the backend, the log and the spans say of the trace."""
    stack, backend = gateway.stack, gateway.backend
    old_spans, old_lines, old_calls = len(stack.spans()), len(stack.access_log()), len(backend.seen)
    send()
    spans = [
        {key: span[key] for key in ("service", "name", "trace_id", "span_id", "parent_id", "status")}
        | {"attributes": steady(span["attributes"]) if span["service"] == "gateway" else None}
        for span in stack.spans()[old_spans:]
    ]
    seen = {
        "forwarded": [
            [call.headers.get_all(name) for name in ("traceparent", "tracestate")]
            for call in backend.seen[old_calls:]
        ],
        "log": [[line.get("trace.id"), line.get("span.id")] for line in stack.access_log()[old_lines:]],
        "spans": spans,
    }
    return without_random_ids(with_fixed_ports(gateway, seen, [backend]))


def test_each_ending_is_logged_and_counted(gateway, real):
    start(gateway)
    for label, (method, path, options) in requests(gateway).items():
        seen = observe(gateway, method, path, **options)
        real.same(label, [seen["status"], seen["log"], sorted(seen["metrics"].items())])


def test_the_older_layout_names_its_backends_for_the_bind(gateway, real):
    binds = [{"port": 3001, "listeners": [{"name": "front", "routes": [gateway.route()]}]}]
    gateway.stack.load_config(json.dumps({"binds": binds}))
    seen = observe(gateway)
    real.same("GET", [seen["log"], seen["metrics"]])


def test_a_caller_who_leaves_has_a_line_and_a_count_with_no_status(gateway, backend, real):
    gateway.restart()
    backend.answer = lambda call: call.wait()
    before = len(gateway.stack.access_log())
    with gateway.connect() as caller:
        caller.sendall(b"GET / HTTP/1.1\r\nhost: a\r\n\r\n")
        eventually(lambda: backend.seen)
    (line,) = eventually(lambda: gateway.stack.access_log()[before:])
    (sample,) = gateway.samples("requests_total")
    real.same("line and labels", with_fixed_ports(gateway, [steady(line), sample.labels], [backend]))


ADDED = {
    "backend": "backend",
    "kind": "backend.type",
    "team": 'request.headers["x-team"]',
    "path": "request.path",
    "uri": "request.uri",
    "code": "response.code",
    "user.id": "jwt.sub",
    "model": "llm.requestModel",
    "tokens": "llm.totalTokens",
    "from": "source.address",
    "http.path": "request.method",
    "error": "jwt.absent",
    "values": '[1, 2u, 1.5, true, null, "é\\n", {"a": []}]',
    "nothing": "null",
    "level": '"loud"',
    "scope": '"mine"',
}
FILTERS = [
    "response.code >= 400", "response.code == 200", 'request.headers["x-team"] == "ops"', "has(jwt.sub)",
    'request.method != "GET"', 'backend.protocol == "http"', "llm.inputTokens > 5", '"true"', "1", "true",
]  # fmt: skip
REMOVED = [
    "time",
    "level",
    "scope",
    "duration",
    "src.addr",
    "http.status",
    "reason",
    "team",
    "HTTP.HOST",
    "http",
]


def test_fields_are_added_for_each_ending(gateway, real):
    shape_the_log(gateway, {"add": ADDED})
    for label, request in requests(gateway).items():
        real.same(label, logged(gateway, [request]))


def test_generated_log_policies(gateway, real):
    chance, kinds = random.Random(56), list(requests(gateway).values())
    for number, condition in enumerate(FILTERS):
        added = {name: ADDED[name] for name in chance.sample(list(ADDED), chance.randrange(4))}
        policy = {"filter": condition, "add": added, "remove": chance.sample(REMOVED, chance.randrange(4))}
        shape_the_log(gateway, policy, chance.choice(["accessLog", "logging"]))
        real.same(f"{number}: {condition}", logged(gateway, chance.sample(kinds, 10)))


def test_a_reload_changes_the_newer_key_and_not_the_older(gateway, real):
    plain = [("GET", "/plain", {})]
    shape_the_log(gateway, {"add": {"a": "1"}})
    real.same("added", logged(gateway, plain))
    gateway.stack.load_config(document(*routes(gateway), config={"logging": {"filter": "false"}}))
    real.same("the older key, by a reload", logged(gateway, plain))
    start(gateway, logging={"fields": {"add": {"b": "2"}, "remove": ["route"]}})
    gateway.stack.load_config(document(*routes(gateway)))
    real.same("the older key, taken out by a reload", logged(gateway, plain))
    real.same("the newer key now", loads(gateway, document(frontendPolicies={"accessLog": {}})))
    real.same("after that refusal", logged(gateway, plain))


@pytest.mark.parametrize("level", ["INFO", "warn", "error", "off"])
def test_a_level_above_info_drops_every_line_but_no_count_or_span(gateway, real, level):
    start(gateway, logging={"level": level}, tracing=TRACED)
    spans = len(gateway.stack.spans())
    lines = logged(gateway, [("GET", path, {}) for path in ("/plain", "/limited", "/down")])
    real.same("levels", [line["level"] for line in lines])
    real.same("counted", gateway.count("requests_total"))
    real.same("spans", len(gateway.stack.spans()) - spans)


def starts(gateway, **keys):
    """`config` is read only at a start, so a reload cannot show whether it is valid."""
    try:
        gateway.stack.load_config(document(**keys))
        gateway.stack.restart("gateway", **UNTIL_RESET)
    except ConfigError:
        gateway.stack.reset()
        return False
    return True


def test_which_frontend_policies_load(gateway, real):
    for policies in [
        {}, {"accessLog": {}}, {"accessLog": None}, {"logging": {}}, {"accessLog": {}, "logging": {}},
        {"accessLog": None, "logging": {}}, {"accesslog": {}}, {"accessLog": {"fields": {}}},
        {"accessLog": {"filter": None}}, {"accessLog": {"filter": "1 +"}}, {"accessLog": {"filter": ""}},
        {"accessLog": {"add": {"a": "1 +"}}}, {"accessLog": {"add": {"a": None}}},
        {"accessLog": {"add": ["a"]}}, {"accessLog": {"level": "warn"}},
        {"accessLog": {"add": {"": "1", "a b": "1"}}}, {"accessLog": {"remove": "a"}},
        {"accessLog": {"remove": ["a", "a"]}}, {"accessLog": {"remove": [1]}},
        {"accessLog": {"filter": True}}, {"accessLog": {"add": {"a": 1}}},
    ]:  # fmt: skip
        real.same(json.dumps(policies), loads(gateway, document(frontendPolicies=policies)))


def test_which_process_settings_start(gateway, real):
    for config in [
        {"logging": {"format": "JSON"}}, {"logging": {"filter": "1 +"}}, {"logging": {"filter": True}},
        {"logging": {"fields": {"add": {"a": "("}}}}, {"logging": {"add": {}}}, {"logging": {"level": 3}},
        {"tracing": {}}, {"tracing": {"otlpProtocol": "http"}}, {"tracing": {"otlpEndpoint": ""}},
        {"tracing": COLLECTOR | {"otlpProtocol": "HTTP"}}, {"tracing": COLLECTOR | {"sampling": 1}},
        {"tracing": COLLECTOR | {"randomSampling": "1 +"}}, {"tracing": COLLECTOR | {"clientSampling": []}},
        {"tracing": COLLECTOR | {"randomSampling": "0.5", "clientSampling": 0.25}},
        {"statsAddr": "localhost"}, {"readinessAddr": "localhost:65536"},
        {"statsAddr": "off", "readinessAddr": "off"}, {"statsAddr": "localhost:15021"},
    ]:  # fmt: skip
        real.same(json.dumps(config), starts(gateway, config=config))
    for older in [{"filter": "true"}, {"fields": {"remove": ["a"]}}, {"fields": {}, "level": "warn"}]:
        both = {"config": {"logging": older}, "frontendPolicies": {"accessLog": {}}}
        real.same(json.dumps(both), starts(gateway, **both))


def test_the_text_format(gateway, real):
    answer(gateway)
    added = {"s": '"a \\"b\\" é\\n"', "word": '"x"', "n": "1", "half": "0.5", "yes": "true", "l": '[1, "a"]'}
    policy = {"accessLog": {"add": added | {"b": "backend.type"}}}
    gateway.stack.load_config(document(*routes(gateway), config={}, frontendPolicies=policy))
    gateway.stack.restart("gateway", **UNTIL_RESET)
    for label, request in requests(gateway).items():
        logged(gateway, [request])
        line = gateway.output.splitlines()[-1]
        line = re.sub(r"^[\d-]{10}T[\d:]{8}\.\d+Z|(?<=src\.addr=)\S+|(?<=duration=)\d+", "_", line)
        real.same(label, with_fixed_ports(gateway, line, [gateway.backend]))


def test_the_span_of_each_ending(gateway, real):
    start(gateway, tracing=TRACED)
    for label, (method, path, options) in requests(gateway).items():
        real.same(label, traced(gateway, lambda: gateway.request(method, path, **options)))  # noqa: B023


def test_a_span_says_http_even_for_tls(gateway, real):
    gateway.restart(tracing=TRACED)
    secure = {"default": {"port": 3001, "tls": TLS}}
    gateway.stack.load_config(document(gateway.route(), gateways=secure, config={"tracing": TRACED}))
    real.same("GET", traced(gateway, gateway.get))


@pytest.mark.parametrize("path", ["/mcp", "/stateless"])
def test_mcp_messages_have_child_spans(gateway, real, path):
    start(gateway, tracing=TRACED)
    headers = dict(ACCEPT)

    def send(method, params):
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        reply = gateway.post(path, json=message | ({} if "/init" in method else {"id": 1}), headers=headers)
        headers.update({name: value for name, value in reply.headers.items() if name == "mcp-session-id"})

    def tree(send):
        spans = [span for span in traced(gateway, send)["spans"] if span["service"] == "gateway"]
        names = {span["span_id"]: span["name"] for span in spans}
        return [[span["name"], names.get(span["parent_id"]), span["status"]] for span in spans]

    for method, params in [
        ("initialize", HELLO), ("notifications/initialized", {}), ("ping", {}), ("tools/list", {}),
        ("tools/call", {"name": "list_incidents"}), ("prompts/get", {"name": "none"}),
        ("resources/read", {"uri": "none://a"}),
    ]:  # fmt: skip
        seen = tree(lambda: send(method, params))  # noqa: B023
        if path == "/mcp" or method == "initialize":
            real.same(method, seen)
        else:  # agentgateway also has spans for its own session. The one that ends it is often too late.
            seen = [span for span in seen if span[0] != "delete_session" or not real.is_running]
            recorded = real.did(method, seen)
            assert [name for name, *_ in recorded[1:3]] == ["initialize", "notifications/initialized"]
            assert seen == (recorded if real.is_running else [recorded[0], *recorded[3:]])
    real.same("DELETE", tree(lambda: gateway.request("DELETE", path, headers=headers)))


TRACEPARENTS = [
    TRACEPARENT, TRACEPARENT.upper(), f"00-{TRACE}-{CALLER}-03", f"7f-{TRACE}-{CALLER}-ff",
    f"+0-{TRACE}-{CALLER}-+1", f"ff-{TRACE}-{CALLER}-01", f"01-{TRACE}-{CALLER}-01-more",
    f"00-{'0' * 32}-{CALLER}-01", f"00-{TRACE}-{'0' * 16}-01", f"00-{TRACE}-{CALLER}-1",
    f"0x-{TRACE}-{CALLER}-01", f"00-{TRACE}-{CALLER}-0_", f"00-{TRACE}-{CALLER}", "", "none",
]  # fmt: skip


@pytest.mark.parametrize("tracing", [None, TRACED], ids=["no tracing", "tracing"])
def test_traceparents(gateway, real, tracing):
    gateway.restart(tracing=tracing)
    cases = {value: [("traceparent", value)] for value in [f"00-{TRACE}-{CALLER}-00", *TRACEPARENTS]}
    cases["two"] = [("traceparent", TRACEPARENT), ("traceparent", "none")]
    cases["two, the first bad"] = cases["two"][::-1]
    cases["a state"] = [("traceparent", TRACEPARENT), ("tracestate", "a=1 , BAD,b=2")]
    cases["a state alone"] = [("tracestate", "a=1")]
    for label, headers in cases.items():
        seen = traced(gateway, lambda: gateway.get(headers=headers))  # noqa: B023
        real.same(label, seen | {"spans": [span | {"attributes": None} for span in seen["spans"]]})


@pytest.mark.parametrize(
    "sampling",
    [{}, {"clientSampling": False, "randomSampling": 1}, {"clientSampling": "0", "randomSampling": "true"}],
    ids=json.dumps,
)
def test_sampling(gateway, real, sampling):
    gateway.restart(tracing=COLLECTOR | sampling)
    real.same("no trace", traced(gateway, gateway.get))
    real.same("a trace", traced(gateway, lambda: gateway.get(headers={"traceparent": TRACEPARENT})))


def test_the_gateways_own_pages(gateway, real):
    open_metrics = {"accept": "text/html, Application/OpenMetrics-Text;version=1.0.0;q=0.5"}
    for page, method, path, headers in [
        *(("metrics", "GET", path, {}) for path in ("/metrics", "/metrics?a", "/metrics/")),
        ("metrics", "GET", "/stats/prometheus", {}),
        ("metrics", "GET", "/%6detrics", {}), ("metrics", "POST", "/metrics", {}),
        ("metrics", "GET", "/metrics", open_metrics), ("metrics", "GET", "/healthz/ready", {}),
        *(("ready", method, "/healthz/ready", {}) for method in ("GET", "HEAD", "POST")),
        *(("ready", "GET", path, {}) for path in ("/healthz/ready?a", "/healthz", "/metrics")),
    ]:  # fmt: skip
        reply = gateway.client.request(method, gateway.stack.urls[page] + path, headers=headers)
        body = "agentgateway_config_synchronized 1" in reply.text if page == "metrics" else reply.text
        real.same(
            f"{page}: {method} {path} {headers}", [reply.status_code, reply.headers.get("content-type"), body]
        )


SERIES = ("route", "method", "status", "gen_ai_token_type")
FAMILIES = re.compile(
    "agentgateway_(requests_|request_duration|response_bytes|retries|mcp_requests|config_synchronized"
    "|gen_ai_server_request_duration|gen_ai_client_token_usage)"
)


def test_the_metrics_page(gateway, real):
    start(gateway)
    logged(gateway, requests(gateway).values())
    page = gateway.client.get(f"{gateway.stack.urls['metrics']}/metrics").text
    labels, bounds, values = {}, {}, {}
    for family in text_string_to_metric_families("\n".join(filter(FAMILIES.match, page.splitlines()))):
        for name, known, value, *_ in family.samples:
            labels[name] = sorted(known)
            if "le" in known:
                bounds.setdefault(name, {})[known["le"]] = None
            elif not re.search("duration.*_sum", name):
                values[" ".join([name, *(known.get(key, "") for key in SERIES)])] = value
    real.same("labels", dict(sorted(labels.items())))
    real.same("bounds", {name: sorted(map(float, found))[:-1] for name, found in bounds.items()})
    real.same("values", dict(sorted(values.items())))
