"""Which route takes a request: the layouts, hostnames, matches and their precedence."""

import random
from types import SimpleNamespace

import pytest

from tests.stack.gateway.bench import TLS, document
from tests.stack.gateway.differential.observing import glance, load_each, observe

PATHS = [
    *("/", "/a", "/a/", "/a//", "/ab", "/a/b", "/a/b/", "/A", "//a", "/a/../b", "/b/../a", "/./a", "/%61"),
    *("/a%2Fb", "/a;b", "/a#b", "/a\\b", "/a/%zz", "/a/{b}|^", "/a/%C3%A9"),
]
QUERIES = [
    "",
    "?",
    "?v=1",
    "?v=2&v=1",
    "?v=1&v=2",
    "?%76=%31",
    "?v",
    "?v=a+b",
    "?v=a%20b",
    "?w=1;v=1",
    "?v=%ff",
]
PATH_MATCHES = [
    *({"exact": path} for path in ("/", "/a", "/a/", "/a/b", "/%61")),
    *({"pathPrefix": path} for path in ("/", "/a", "/a/", "/a//", "/a/b", "/b")),
    *(
        {"regex": regex}
        for regex in ("/a/.*", ".*", "/a|/ab", "/ab|/a", "/a.*?", "(?i)/a", "^/a/[^/]+$", "a")
    ),
]
VALUES = [
    {"exact": "1"},
    {"exact": ""},
    {"exact": "a b"},
    {"regex": "[0-9]"},
    {"regex": "."},
    {"regex": ".*"},
]
HOSTNAMES = [[], [], [], ["a.test"], ["*.test"], ["*.a.test"], ["b.a.test", "127.0.0.1"]]
HOSTS = ["a.test", "a.test:1", "A.test", "b.a.test", "a.test.", "test", "127.0.0.1:1", "[::1]:1", "u@a.test"]
TEAMS = [[], ["1"], ["2", "1"], ["1, 2"], [""], ["a b"], ["é"]]


def signed(gateway, name):
    """A route that puts its name in the reply."""
    return gateway.route(responseHeaderModifier={"set": {"x-route": name}})


def taken(gateway, method, target, headers):
    seen = glance(gateway, method, headers=headers, extensions={"target": target.encode()})
    return seen["headers"].get("x-route", [seen["status"]])[0]


def some_match(draw):
    parts = {
        "path": (0.8, draw.choice(PATH_MATCHES)),
        "method": (0.25, draw.choice(["GET", "POST", "get"])),
        "headers": (
            0.25,
            [{"name": "X-Team", "value": value} for value in draw.sample(VALUES, draw.randint(1, 2))],
        ),
        "query": (0.25, [{"name": "v", "value": draw.choice(VALUES)}]),
    }
    return {key: value for key, (chance, value) in parts.items() if draw.random() < chance}


@pytest.mark.parametrize("seed", range(8))
def test_generated_routes(gateway, real, seed):
    draw = random.Random(seed)
    routes = [
        signed(gateway, str(number))
        | {
            "hostnames": draw.choice(HOSTNAMES),
            "matches": [some_match(draw) for _ in range(draw.randint(1, 2))],
        }
        | ({"name": f"{draw.choice('aZz')}{number}"} if draw.random() < 0.3 else {})
        for number in range(14)
    ]
    gateway.stack.load_config(document(*routes))
    for _ in range(40):
        method, target = draw.choice(["GET", "POST"]), draw.choice(PATHS) + draw.choice(QUERIES)
        host, teams = draw.choice(HOSTS), draw.choice(TEAMS)
        headers = [("host", host), *(("x-team", team.encode()) for team in teams)]
        real.same(f"{_} {method} {host} {target} {teams}", taken(gateway, method, target, headers))


def test_each_path_against_each_match(gateway, real):
    hosts = load_each(gateway, [signed(gateway, "it") | {"matches": [{"path": one}]} for one in PATH_MATCHES])
    for match, host in zip(PATH_MATCHES, hosts, strict=True):
        real.same(str(match), [path for path in PATHS if taken(gateway, "GET", path, host) == "it"])


def test_a_longer_regex_outranks_a_prefix(gateway, real):
    paths = {"regex": "/a/.*", "pathPrefix": "/a"}
    routes = [signed(gateway, kind) | {"matches": [{"path": {kind: text}}]} for kind, text in paths.items()]
    gateway.stack.load_config(document(*routes, signed(gateway, "never") | {"matches": []}))
    for path in ("/a/b", "/a", "/b"):
        real.same(path, observe(gateway, "GET", path))


def test_the_layouts_name_their_routes(gateway, real):
    route = gateway.route()
    gateways = {"default": {"port": 3001}, "secure": {"port": 3000, "tls": TLS}}
    routes = [
        route | {"gateways": "secure", "matches": [{"method": "PUT"}]},
        route | {"gateways": list(gateways)},
    ]
    binds = [{"port": 4000, "listeners": [{"routes": [route]}]}]
    named = [{"port": 4000, "listeners": [{"name": "l", "protocol": "HTTPS", "tls": TLS, "routes": [route]}]}]
    for layout, schemes in ((binds, ("http", "https", "http")), (named, ("http", "https", "https"))):
        gateway.stack.load_config(document(*routes, gateways=gateways, binds=layout))
        for port, scheme in zip((3001, 3000, 4000), schemes, strict=True):
            origin = f"{scheme}://localhost:{gateway.stack.ports.actual[port]}"
            there = SimpleNamespace(**vars(gateway), request=lambda *_, url=origin: gateway.client.get(url))
            real.same(f"{layout is named} {port}", observe(there))


def test_a_backend_without_weight_is_never_drawn(gateway, backend, second_backend, real):
    for weights in ((0, 1), (0, 0)):
        hosts = backend.host, second_backend.host
        gateway.load([{"host": host, "weight": weight} for host, weight in zip(hosts, weights, strict=True)])
        real.same(str(weights), observe(gateway, others=[second_backend]))
