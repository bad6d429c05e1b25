"""The `mcp` backend and `mcpAuthorization`, in MCP's version 2026-07-28 and in the older ones."""

import base64
import json
import re

import pytest

from tests.stack.gateway.bench import NOBODY, document, eventually
from tests.stack.gateway.differential.briefly import as_bytes, briefly
from tests.stack.gateway.differential.observing import load_each, loads

MODERN = "2026-07-28"
JSON = {"accept": "application/json, text/event-stream", "content-type": "application/json"}
META = {"io.modelcontextprotocol/protocolVersion": MODERN}
PROGRAM = {"name": "test", "version": "1"}
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {"roots": {}, "experimental": {}},
    "clientInfo": PROGRAM,
}
PROGRESS = {
    "jsonrpc": "2.0",
    "method": "notifications/progress",
    "params": {"progressToken": 1, "progress": 0.5},
}
RULES = {
    "rules": [{"deny": f'mcp.{kind}.name.contains("secret")'} for kind in ("tool", "prompt", "resource")]
}


def server(name, version="2025-11-25"):
    """An MCP server that has a tool of its own, one that every server has, and a secret one."""
    names, about = [f"only_{name}", "both", "secret"], {"capabilities": {"tools": {}}, "instructions": name}
    cache = {"resultType": "complete", "ttlMs": 5, "cacheScope": "public"}
    app = {
        "name": "app",
        "inputSchema": {},
        "_meta": {"ui": {"resourceUri": "ui://a"}, "ui/resourceUri": "ui://secret"},
    }
    results = {
        "initialize": about | {"protocolVersion": version, "serverInfo": PROGRAM},
        "server/discover": about | cache | {"supportedVersions": [version, MODERN]},
        "tools/list": cache | {"tools": [*({"name": one, "inputSchema": {}} for one in names), app]},
        "prompts/list": {"prompts": [{"name": one} for one in names]},
        "resources/list": {
            "resources": [{"uri": uri, "name": "r"} for uri in ("a:b", "a:secret", "ui://a", "b")]
        },
        "resources/templates/list": {"resourceTemplates": [{"uriTemplate": "a:{b}", "name": "t"}]},
        "tools/call": {"content": [{"type": "text", "text": name}]},
        "prompts/get": {"resultType": "complete", "messages": []},
        "resources/read": cache | {"contents": [{"uri": "a:b", "text": name}]},
        "completion/complete": {"completion": {"values": []}},
    }

    def answer(call):
        message = call.seen.json if call.seen.body else {}
        if call.command == "GET":
            call.stream(
                {"jsonrpc": "2.0", "method": "notifications/resources/updated", "params": {"uri": "a:b"}}
            )
        elif "id" not in message:
            call.send(b"", 202)
        else:
            reply = {"jsonrpc": "2.0", "id": message["id"], "result": results.get(message["method"], {})}
            call.send(reply, headers={"mcp-session-id": f"id-{name}"})

    return answer


def route(gateway, *hosts, rules=RULES, **options):
    targets = [
        {"name": name, "mcp": {"host": f"http://{host}/mcp"}} for name, host in zip("ab", hosts, strict=False)
    ]
    return gateway.route(
        [{"mcp": {"targets": targets, **options}}], **{"mcpAuthorization": rules} if rules else {}
    )


def request(method, **params):
    return {"jsonrpc": "2.0", "id": 4, "method": method, "params": params}


def modern(method, **params):
    name = params.get("name", params.get("uri"))
    headers = {"mcp-protocol-version": MODERN, "mcp-method": method} | ({"mcp-name": name} if name else {})
    return request(method, _meta=META, **params), headers


def steady(text):
    """Without the gateway's name for itself, and the ids that it makes up."""
    text = re.sub(r'\{"name":"(agentgateway|a2a-gateway-lab)","version":"[^"]*"\}', '"the gateway"', text)
    return re.sub(r"agw-resolve-\d+", "agw-resolve", text)


@pytest.fixture
def send(gateway, backend, second_backend):
    backend.answer, second_backend.answer = server("a"), server("b", "2025-06-18")

    def send(host, body, headers=None, method="POST", path="/mcp"):
        """JSON is compared as values: agentgateway writes keys in an order of its own."""
        headers = {
            name: value for name, value in (JSON | host | (headers or {})).items() if value is not None
        }
        seen = briefly(
            gateway, method, path, content=as_bytes(body), headers=headers, others=[second_backend]
        )
        if seen["headers"].get("content-type") == ["text/event-stream"]:
            frames = re.fullmatch(r"(event: message\ndata: .*\n\n)*", seen["body"]) and steady(seen["body"])
            seen["body"] = [json.loads(data) for data in re.findall("data: (.*)", frames)]
        if re.fullmatch("[0-9a-f-]{36}", seen["log"][0].get("mcp.session.id", "")):
            seen["log"][0]["mcp.session.id"] = "a new UUID"
        for sent in seen["forwarded"]:
            sent["headers"].pop("content-length", None)
            sent["headers"] = {name: ", ".join(values) for name, values in sent["headers"].items()}
            sent["body"] = sent["body"] and json.loads(steady(sent["body"]))
        return seen

    return send


def session(gateway, host):
    reply = gateway.post("/mcp", json=request("initialize", **HELLO), headers=JSON | host)
    return host | {"mcp-session-id": reply.headers["mcp-session-id"]}


def brief(seen):
    """For cases that differ only in what is asked and answered."""
    asked = [[sent["to"], sent["headers"].get("mcp-name"), sent["body"]] for sent in seen["forwarded"]]
    log = {
        name: value for name, value in seen["log"][0].items() if name not in ("mcp.session.id", "protocol")
    }
    return [seen["status"], seen["body"], asked, log]


LISTS = [(f"{kind}/list", {}) for kind in ("tools", "prompts", "resources", "resources/templates")]
ARGUMENT = {"name": "n", "value": "v"}
USES = [
    *(
        ("tools/call", {"name": name})
        for name in ("only_b", "a_only_a", "a_secret", "c_both", "both", "secret", "x")
    ),
    *(("prompts/get", {"name": name}) for name in ("a_both", "a_secret", "only_a")),
    *(
        ("resources/read", {"uri": uri})
        for uri in ("a:b", "a+a:b", "a+a:secret", "c+a:b", "ui://a+a", "a+ui://a")
    ),
    ("resources/subscribe", {"uri": "a+a:secret"}),
    ("completion/complete", {"ref": {"type": "ref/prompt", "name": "a_secret"}, "argument": ARGUMENT}),
    ("completion/complete", {"ref": {"type": "ref/resource", "uri": "a+a:b"}, "argument": ARGUMENT}),
]


@pytest.mark.parametrize(
    ("targets", "mode", "is_modern"),
    [(1, "conditional", False), (1, "always", True), (2, "conditional", True), (2, "never", False)],
)
def test_names_and_rules(gateway, backend, second_backend, send, real, targets, mode, is_modern):
    (host,) = load_each(
        gateway, [route(gateway, *[backend.host, second_backend.host][:targets], prefixMode=mode)]
    )
    host = host if is_modern else session(gateway, host)
    for method, params in [*LISTS, *USES, ("server/discover", {}), ("ping", {})]:
        asked = modern(method, **params) if is_modern else [request(method, **params)]
        real.same(f"{method} {params}", brief(send(host, *asked)))


def wrapped(text):
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="


CALL, CALL_HEADERS = modern("tools/call", name="both")
NOTICE = {"jsonrpc": "2.0", "method": "notifications/initialized"}
MODERN_CASES = {
    "a call": (CALL, {"x-own": "1", "baggage": "a=b", "mcp-param-a": wrapped("é")}),
    "another name": (CALL, {"mcp-name": "secret"}),
    "another method": (CALL, {"mcp-method": "tools/list"}),
    "no name": (CALL, {"mcp-name": None}),
    "no method": (CALL, {"mcp-method": None}),
    "a name in base64": (modern("tools/call", name="é")[0], {"mcp-name": wrapped("é")}),
    "broken base64": (CALL, {"mcp-name": "=?base64?Ym90aA?="}),
    "a broken parameter": (CALL, {"mcp-param-a": "=?base64?!?="}),
    "a name that nothing needs": (modern("tools/list")[0], {"mcp-method": "tools/list"}),
    "no version in the body": (request("tools/call", name="both"), {}),
    "no version in a header": (CALL, {"mcp-protocol-version": None}),
    "two versions": (CALL, {"mcp-protocol-version": "2025-11-25"}),
    "an unknown version": (CALL, {"mcp-protocol-version": "2030-01-01"}),
    "a session": (CALL, {"mcp-session-id": "a"}),
    "initialize": (request("initialize", **HELLO), {"mcp-method": "initialize"}),
    "an unknown method": modern("tools/burn"),
    "a number as a name": (modern("tools/call", name=1)[0], {}),
    "a list as arguments": modern("tools/call", name="both", arguments=[]),
    "a notification": (NOTICE, {"mcp-method": NOTICE["method"]}),
    "a notification with another method": (NOTICE, {}),
    "an answer": ({"jsonrpc": "2.0", "id": 1, "result": {}}, {}),
}
OLDER_CASES = {
    "a call": (request("tools/call", name="both", arguments={"a": 1}) | {"id": "x", "other": 1}, {}),
    "no params": (
        {"jsonrpc": "2.0", "id": -1, "method": "tools/list"},
        {"mcp-protocol-version": "2024-11-05"},
    ),
    "another name": (request("tools/call", name="secret"), {"mcp-name": "both"}),
    "an unknown method": (request("Tools/Call", name="secret"), {}),
    "no name": (request("tools/call"), {}),
    "a number as a request's state": (request("tools/call", name="both", requestState=1), {}),
    "discovery with no params": ({"jsonrpc": "2.0", "id": 1, "method": "server/discover"}, {}),
    "a capability that is no object": (
        request("initialize", **HELLO | {"capabilities": {"roots": True}}),
        {},
    ),
    "a level": (request("logging/setLevel", level="info"), {}),
    "an unknown level": (request("logging/setLevel", level="loud"), {}),
    "a notification": (NOTICE, {}),
    "an answer": ({"jsonrpc": "2.0", "id": 1, "result": {}}, {}),
    "initialize again": (request("initialize", **HELLO), {}),
    "no session": (request("ping"), {"mcp-session-id": None}),
    "a session that is no id": (request("ping"), {"mcp-session-id": "junk"}),
    "an empty session": (request("ping"), {"mcp-session-id": ""}),
    "initialize with no client": (
        request("initialize", protocolVersion="2025-11-25"),
        {"mcp-session-id": None},
    ),
    "initialize with an unknown version": (request("initialize", **HELLO), {"mcp-protocol-version": "1"}),
    "initialize with another version": (
        request("initialize", **HELLO),
        {"mcp-protocol-version": "2025-06-18"},
    ),
    "only JSON is accepted": (request("ping"), {"accept": "application/json"}),
    "a type in capitals": (request("ping"), {"content-type": "Application/JSON"}),
    "a batch": ([request("ping")], {}),
    "another JSON-RPC": (request("ping") | {"jsonrpc": "1.0"}, {}),
    "a list as params": (request("ping") | {"params": []}, {}),
    "too large": (as_bytes(request("ping")) + b" " * 2**21, {}),
}


def test_messages_and_their_headers(gateway, backend, send, real):
    (host,) = load_each(gateway, [route(gateway, backend.host)])
    for label, (body, headers) in MODERN_CASES.items():
        real.same(f"modern: {label}", send(host, body, CALL_HEADERS | headers))
    opened = session(gateway, host)
    for label, (body, headers) in OLDER_CASES.items():
        real.same(label, send(opened, body, headers))


def test_what_only_the_bundled_gateway_refuses(gateway, backend, second_backend, send, real):
    (host,) = load_each(gateway, [route(gateway, backend.host, second_backend.host)])
    opened = session(gateway, host)
    no_id = {"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "secret"}}
    real.differs("a call with no id", send(opened, no_id)["status"], 400)
    real.differs("a task", send(opened, request("tasks/get", taskId="a+1"))["status"], 500)
    real.differs("GET", send(opened, b"", method="GET")["status"], 405)
    real.differs("HTTP+SSE", send(host, request("initialize", **HELLO), path="/sse")["status"], 405)


def test_the_life_of_a_session(gateway, backend, second_backend, send, real):
    one, two = route(gateway, backend.host), route(gateway, backend.host, second_backend.host)
    host, both, other = load_each(gateway, [one, two, one])
    gateway.stack.restart("gateway")  # It forgets the sessions of earlier tests.
    real.same("two targets", send(both, request("initialize", **HELLO)))
    real.same("one target", send(host, request("initialize", **HELLO)))
    opened, ping = session(gateway, host), request("ping")
    real.same("at another backend", send(opened | other, ping))
    real.same("GET", send(opened, b"", {"last-event-id": "1"}, "GET"))
    for method in ("GET", "DELETE"):
        for headers in (
            {"mcp-session-id": None},
            {"mcp-session-id": "junk"},
            {"mcp-protocol-version": MODERN},
        ):
            real.same(f"{method} {headers}", send(opened, b"", headers, method))
    real.same("GET for JSON", send(opened, b"", {"accept": "application/json"}, "GET"))
    real.same("PUT", send(opened, b"", method="PUT"))
    load_each(gateway, [route(gateway, second_backend.host, rules={"rules": ["false"]}), two])
    real.same("after a reload", send(opened, request("tools/list")))
    real.same("DELETE", send(opened, b"", method="DELETE"))
    real.same("GET after DELETE", send(opened, b"", method="GET"))
    real.same("resumed with other targets", send(opened | both, ping))
    real.same("resumed", send(opened, ping))


def closed_sessions(*backends):
    return sum(sent.method == "DELETE" for backend in backends for sent in backend.seen)


def test_stateless_mode(gateway, backend, second_backend, send, real):
    hosts = backend.host, second_backend.host
    routes = [
        route(gateway, *hosts, statefulMode="stateless", prefixMode=mode) for mode in ("always", "never")
    ]
    host, unprefixed, down = load_each(gateway, [*routes, route(gateway, NOBODY, statefulMode="stateless")])
    for label, (to, body, headers, sessions) in {
        "initialize": (host, request("initialize", **HELLO), {}, 2),
        "a call": (host, request("tools/call", name="b_both"), {"mcp-protocol-version": "2025-03-26"}, 1),
        "a denied call": (host, request("tools/call", name="a_secret"), {"mcp-session-id": "junk"}, 1),
        "an unknown target": (host, request("tools/call", name="get_incident"), {}, 0),
        "no prefix": (host, request("tools/call", name="x"), {}, 0),
        "a notification": (host, NOTICE, {}, 2),
        "unprefixed": (unprefixed, request("tools/call", name="only_a"), {}, 2),
        "modern": (unprefixed, *modern("tools/call", name="only_a"), 0),
        "down": (down, request("ping"), {}, 0),
    }.items():
        backend.seen, second_backend.seen = [], []
        seen = send(to, body, headers)
        # agentgateway closes the targets' sessions after it has answered.
        eventually(lambda sessions=sessions: closed_sessions(backend, second_backend) == sessions)
        seen["forwarded"] = [sent for sent in seen["forwarded"] if sent["body"]]
        real.same(label, brief(seen))
    real.same("GET", send(host, b"", method="GET"))


ERROR = {"jsonrpc": "2.0", "id": 4, "error": {"code": -32601, "message": "no", "data": 1}}
PAGE = {"jsonrpc": "2.0", "id": 4, "result": {"tools": [{"name": "t", "inputSchema": {}}], "nextCursor": "2"}}
TARGET_REPLIES = {
    "an HTTP error": lambda call: call.send(b"busy", 429, {"retry-after": "1"}),
    "a JSON-RPC error": lambda call: call.send(ERROR),
    "202": lambda call: call.send(b"", 202),
    "plain text": lambda call: call.send(b"hi", headers={"content-type": "text/plain"}),
    "progress and a page": lambda call: call.stream("", PROGRESS, PAGE),
    "a stream with no answer": lambda call: call.stream(PROGRESS),
    "a question": lambda call: call.stream({"jsonrpc": "2.0", "id": 1, "method": "ping"}, PAGE),
    "a tool with no schema": lambda call: call.send(PAGE | {"result": {"tools": [{"name": "t"}]}}),
}


def test_a_target_that_fails(gateway, backend, second_backend, send, real):
    modes = ("failClosed", "failOpen")
    routes = [
        route(gateway, second_backend.host, host, failureMode=mode)
        for host in (backend.host, NOBODY)
        for mode in modes
    ]
    closed, opened, *down = load_each(gateway, routes)
    for host in down:
        real.same(f"down: {host}", send(host, *modern("prompts/list")))
        real.same(f"down, a call: {host}", send(host, *modern("tools/call", name="b_both")))
    for label, answer in TARGET_REPLIES.items():
        backend.answer = answer
        real.same(label, send(closed, *modern("tools/list")) | {"forwarded": None})
        real.same(f"failOpen: {label}", brief(send(opened, *modern("tools/list")))[:2])
    for label in ("an HTTP error", "a JSON-RPC error", "a stream with no answer"):
        backend.answer = second_backend.answer = TARGET_REPLIES[label]
        real.same(f"all: {label}", brief(send(opened, *modern("tools/list"))))
        real.same(f"a call: {label}", brief(send(opened, *modern("tools/call", name="b_both"))))


@pytest.mark.parametrize(
    "name", ["a.b-1", "Ops", "a_b", "a+b", "a b", "-a", "", "a" * 254], ids=lambda name: name[:5]
)
def test_names_of_targets(gateway, real, name):
    target = {"name": name, "mcp": {"host": f"http://{NOBODY}/mcp"}}
    real.same("loads", loads(gateway, document(gateway.route([{"mcp": {"targets": [target]}}]))))


def test_addresses_of_targets(gateway, backend, send, real):
    port = backend.server_port
    servers = [{"host": f"http://127.0.0.1:{port}"}, {"host": f"http://{backend.host}/a?b"}]
    servers.append({"host": "localhost", "port": port, "path": "/a?b"})
    routes = [gateway.route([{"mcp": {"targets": [{"name": "a", "mcp": one}]}}]) for one in servers]
    for host in load_each(gateway, routes):
        real.same(host["host"], send(host, CALL, CALL_HEADERS, path="/any?c")["forwarded"])
