"""What publishing several agents needs: `a2a`, `urlRewrite`, the header modifiers and `backendAuth`."""

from itertools import product

from tests.stack.gateway.bench import JWT, NOBODY, bearer, document
from tests.stack.gateway.differential.observing import glance, load_each, observe

CARD = "/.well-known/agent-card.json"
STRIPPED = {"a2a": {}, "urlRewrite": {"path": {"prefix": "/"}}}
JSON = {"content-type": "application/json"}


def under(prefix):
    return {"matches": [{"path": {"pathPrefix": prefix}}]}


def test_several_agents_under_path_prefixes(gateway, backend, second_backend, real):
    agents = {"/orders": backend, "/billing": second_backend}
    routes = [gateway.route([{"host": one.host}], **STRIPPED) | under(path) for path, one in agents.items()]
    gateway.stack.load_config(document(*routes))
    backend.always({"supportedInterfaces": [{"url": "http://orders.invalid/"}, {"url": "http://a:1/rest"}]})
    second_backend.always({"url": "http://billing.invalid/rpc"})
    for prefix in (*agents, "/other"):
        real.same(f"card of {prefix}", observe(gateway, "GET", prefix + CARD, others=[second_backend]))
        call = observe(gateway, "POST", prefix, json={"method": "SendMessage"}, others=[second_backend])
        real.same(f"call to {prefix}", call)


def test_paths_are_rewritten(gateway, real):
    rewrites = [{"prefix": new} for new in ("", "/", "/v1", "/v1/")] + [{"full": ""}, {"full": "/x/%2F"}]
    cases = list(product(("/", "/a", "/a/"), rewrites))
    hosts = load_each(gateway, [gateway.route(urlRewrite={"path": new}) | under(old) for old, new in cases])
    for case, host in zip(cases, hosts, strict=True):
        paths = ("/a", "/a/", "/a//b?", "/a/b/?q=/a")
        real.same(
            str(case), [glance(gateway, "GET", path, headers=host)["forwarded"][0]["line"] for path in paths]
        )


def test_the_host_is_rewritten(gateway, backend, real):
    named = [{"full": "b.test:1"}, {"full": "b.test:80"}, {"host": "b.test"}, {"port": 81}, {"port": 80}]
    cases = list(product(("localhost", "127.0.0.1"), [*named, "auto", "none", None]))
    routes = [
        gateway.route([{"host": f"{name}:{backend.server_port}"}], a2a={}, urlRewrite={"authority": new})
        for name, new in cases
    ]
    backend.always({"url": "http://agent.invalid"})
    for case, host in zip(cases, load_each(gateway, routes), strict=True):
        real.same(str(case), observe(gateway, "GET", CARD, headers={"host": f"{host['host']}:7"}))


def test_a_card_is_known_by_its_rewritten_path(gateway, backend, real):
    paths = [{"full": CARD}, {"full": "/card"}, {"prefix": "/.well-known"}]
    hosts = load_each(gateway, [gateway.route(a2a={}, urlRewrite={"path": new}) for new in paths])
    backend.always({"url": "http://agent.invalid"})
    for (new, host), path in product(zip(paths, hosts, strict=True), (CARD, "/agent.json", "/")):
        real.same(f"{new} {path}", glance(gateway, "GET", path, headers=host)["body"])


def test_headers_are_modified(gateway, backend, real):
    changes = {
        "add": {"x-a": "added", "X-B": "added", "x-new": "é", "x-empty": ""},
        "set": {"x-b": "set", "x-c": "set", "content-type": "text/x", "access-control-allow-origin": "set"},
        "remove": ["X-C", "x-d", "x-absent"],
    }
    both = {"requestHeaderModifier": changes, "responseHeaderModifier": changes}
    cases = {
        "alone": gateway.route(**both),
        "after a transformation": gateway.route(**both, transformations={"request": {"set": {"x-d": "'t'"}}}),
        "with cors": gateway.route(**both, cors={"allowOrigins": ["*"]}),
        "refused": gateway.route(**both, jwtAuth=JWT),
        "backend down": gateway.route([{"host": NOBODY}], **both),
        "no backend": gateway.route(**both) | {"backends": []},
    }
    mine = {f"x-{name}": "mine" for name in "abcd"}
    backend.always(headers=mine)
    for case, host in zip(cases, load_each(gateway, cases.values()), strict=True):
        headers = [*(host | mine).items(), ("X-B", "again"), ("origin", "http://page.test")]
        real.same(case, observe(gateway, headers=headers))


def test_the_backend_gets_the_gateways_key(gateway, real, tmp_path):
    (file := tmp_path / "key").write_bytes(b"from-file\r\n")
    keys = {
        "text": " plain\n",
        "file": {"file": str(file)},
        "value": {"value": "v"},
        "value in a file": {"value": {"file": str(file)}},
        "header": {"value": "v", "location": {"header": {"name": "X-Key"}}},
        "prefix": {"value": "v", "location": {"header": {"name": "authorization", "prefix": "Token "}}},
    }
    cases = {name: gateway.route(backendAuth={"key": key}) for name, key in keys.items()}
    cases["last word"] = gateway.route(
        backendAuth={"key": "k"}, requestHeaderModifier={"set": {"authorization": "modified"}}
    )
    cases["refused"] = gateway.route(backendAuth={"key": "k"}, jwtAuth=JWT)
    for case, host in zip(cases, load_each(gateway, cases.values()), strict=True):
        real.same(case, observe(gateway, headers=host | bearer("mine") | {"x-key": "mine"}))


def test_interface_addresses(gateway, backend, real):
    addresses = [
        *("http://a", "http://a/", "HTTPS://u:p@a:1/x?y#z", "http://a?q", "http://a/x?", "wss://a/ws", "a"),
        *("agent.invalid:50051", "[::1]:1", "::1", "a:b:c", "a/b", "/", "/x?y", "//a/b", "dns:///a:1", ""),
        *("http://", "http:/a", "http://a b", "http://a/b c", "http://a/é", "http://é/", "http://a/<", "?q"),
        *("http://a/{x}", 'http://a/?"', "http://a/%zz/../b", "urn:a", "http://a#f", "http://a@/", 7, None),
    ]
    gateway.load(a2a={})
    for address in addresses:
        backend.always({"supportedInterfaces": [{"url": address}]})
        real.same(repr(address), glance(gateway, "GET", CARD, headers={"host": "g"})["body"])


def test_card_shapes(gateway, backend, real):
    cards = [
        b'{"url": null, "z": 1.0, "a": [1e3, 12345678901234567890, "\\u00e9\\u007f\\n"]}',
        b'{"url": "a", "large": 1e999}',
        b'{"supportedInterfaces": [], "url": "a"}',
        b'{"supportedInterfaces": null, "url": "a"}',
        b'{"supportedInterfaces": [1, [], {}]}',
        *(b"{}", b"[]", b'"url"', b"", b'\xef\xbb\xbf{"url": "a"}', b'{"url": "a"} x', b'{"url": NaN}'),
    ]
    gateway.load(a2a={})
    for card in cards:
        backend.always(card, 404, {"etag": "1"})
        seen = glance(gateway, "GET", CARD, headers={"host": "g"})
        real.same(repr(card), [seen["status"], seen["headers"], seen["body"]])


def test_the_address_in_a_card(gateway, backend, real):
    gateway.load(a2a={})
    backend.always({"url": "a"})
    for path in (
        f"{CARD}?",
        f"/a{CARD}?b=/a{CARD}",
        f"{CARD}/.well-known/agent.json",
        f"{CARD}/",
        CARD.upper(),
    ):
        real.same(path, glance(gateway, "GET", path, headers={"host": "G.test:80"})["body"])
    for schemes in (["HTTPS"], [" , wss, http"], ["", "https"], ["no scheme"], ["a:b"], ["1"]):
        headers = [("host", "g"), *(("x-forwarded-proto", scheme.strip()) for scheme in schemes)]
        real.same(str(schemes), glance(gateway, "GET", CARD, headers=headers)["body"])


def test_what_the_log_says_of_a_call(gateway, backend, real):
    def fields(*arguments, **options):
        (line,) = observe(gateway, *arguments, **options)["log"]
        return {key: value for key, value in line.items() if key.startswith(("a2a.", "protocol", "reason"))}

    gateway.load(a2a={})
    for method, path in (("GET", "/"), ("HEAD", CARD), ("PUT", "/"), ("POST", CARD), ("GET", CARD)):
        real.same(f"{method} {path}", fields(method, path))
    for body in (
        '{"method": ""}',
        '{"method": "a", "method": "b"}',
        '{"method": 1}',
        '[{"method": "a"}]',
        '{"method": "a"} x',
        "",
    ):
        real.same(body, fields("POST", content=body, headers=JSON))
    for kind in ("Application/JSON; charset=utf-8", "application/a2a+json", "application/json;x"):
        backend.always(b'{"result": 1}', headers={"content-type": kind})
        real.same(kind, fields("POST", content='{"method": "a"}', headers={"content-type": kind}))
    errors = [{"error": {"code": code}} for code in (-1, True, 1.0, 2**63, "1")]
    results = [{"result": {"kind": 1, "status": {"state": "s"}}, "error": None}, {"result": False}, None]
    for answer in (*errors, *results, {"result": {"kind": "k"}, "error": 0}):
        backend.always(answer)
        real.same(str(answer), fields("POST", json={"method": "a"}))
    gateway.stack.load_config(document(gateway.route(a2a={}) | {"backends": []}))
    real.same("no backend", fields("POST", json={"method": "a"}))
