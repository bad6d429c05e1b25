"""The other policies of a route: alone, and in generated combinations that show their order."""

import random
from itertools import product

import pytest

from tests.stack.gateway.bench import JWT, NOBODY, bearer, bucket
from tests.stack.gateway.differential.observing import glance, load_each, observe

CARD = "/.well-known/agent-card.json"
PAGE = "https://app.test"
ASKS = "access-control-request-method"


def steady(seen):
    """The seconds until a bucket refills depend on the machine's speed, so whole hours are compared."""
    for place, seconds in enumerate(resets := seen.get("headers", {}).get("x-ratelimit-reset", [])):
        resets[place] = round(int(seconds) / 3600)
    return seen


def test_retries(gateway, backend, real):
    gateway.load(retry={"attempts": 2, "codes": [200, 503]}, a2a={})
    for status, size in ((503, 0), (200, 1), (500, 1), (503, 65_536), (503, 65_537)):
        backend.always({"error": {"code": 1}}, status)
        real.same(f"{status} {size}", observe(gateway, "POST", content=b"x" * size))
    backend.answer = lambda call: call.hang_up()
    real.same("hung up", observe(gateway))
    backend.always(b"no card", 503)
    real.same("card", observe(gateway, "GET", CARD))


def test_timeouts(gateway, backend, real):
    soon = "200ms"
    cases = {
        "request": {"timeout": {"requestTimeout": soon}, "retry": {"codes": []}},
        "backend": {"timeout": {"backendRequestTimeout": soon}, "retry": {"codes": []}},
        "in the backoff": {"timeout": {"requestTimeout": soon}, "retry": {"codes": [200], "backoff": "1h"}},
        "in a card": {"timeout": {"requestTimeout": soon}, "a2a": {}},
    }
    hosts = load_each(gateway, [gateway.route(**policies) for policies in cases.values()])
    answers = [lambda call: call.wait()] * 2 + [lambda call: call.send()]
    answers += [lambda call: (call.begin_stream(), call.wait())]
    for case, host, backend.answer in zip(cases, hosts, answers, strict=True):
        real.same(case, observe(gateway, "GET", CARD, headers=host))


def test_buffers(gateway, backend, real):
    cases = list(product(("request", "response"), ("failClosed", "failOpen"), (0, 30)))
    routes = [
        gateway.route(buffer={side: {"maxBytes": size, "failureMode": mode}}) for side, mode, size in cases
    ]
    backend.answer = lambda call: call.send(call.seen.body)
    for (case, host), size in product(zip(cases, load_each(gateway, routes), strict=True), (30, 31)):
        real.same(f"{case} {size}", observe(gateway, "POST", content="x" * size, headers=host))
    gateway.load(buffer={"response": {}})
    backend.answer = lambda call: call.stream("a")
    real.same("a whole stream", glance(gateway)["body"])
    backend.answer = lambda call: (call.begin_stream(), call.chunk(b"a"), call.hang_up())
    real.same("a broken stream", observe(gateway))


def test_the_request_limit_is_also_what_a2a_may_read(gateway, backend, real):
    gateway.load(a2a={}, buffer={"request": {"maxBytes": 20, "failureMode": "failOpen"}})
    backend.always({"url": "a" * 20, "result": 1})
    real.same("card", observe(gateway, "GET", CARD))
    real.same("reply", observe(gateway, "POST", json={"method": "a"}))
    seen = glance(gateway, "POST", content=iter([b" " * 21]), headers={"content-type": "application/json"})
    real.differs("call", [seen["status"], [one["body"] for one in seen["forwarded"]]], ours=[503, []])


CHOICES = {
    "cors": [
        {"allowOrigins": [PAGE], "allowCredentials": True},
        {"allowOrigins": ["*"], "allowMethods": ["*"]},
    ],
    "jwtAuth": [JWT | {"mode": mode} for mode in ("strict", "optional", "permissive")],
    "apiKey": [
        {"mode": mode, "keys": [{"key": "k", "metadata": {"team": "t"}}]}
        for mode in ("optional", "permissive")
    ],
    "authorization": [
        {"rules": ['jwt.sub == "ops"', 'apiKey.team == "t"']},
        {"rules": [{"deny": '"authorization" in request.headers'}]},
        {"rules": [{"require": 'request.path.startsWith("/a") && !("x-a" in request.headers)'}]},
    ],
    "localRateLimit": [[bucket(2)], [bucket(3), bucket(1)]],
    "buffer": [{"request": {"maxBytes": 20}}, {"response": {"maxBytes": 40}}, {"request": {"maxBytes": 99}}],
    "transformations": [
        {"request": {"set": {"x-a": "jwt.sub", "x-path": "request.path"}}},
        {"request": {"add": {"x-a": "apiKey.team", "x-forwarded-proto": '"https"'}}},
    ],
    "requestHeaderModifier": [{"add": {"x-a": "added"}}, {"remove": ["x-a", "content-type", "origin"]}],
    "responseHeaderModifier": [{"add": {"x-b": "added"}}, {"remove": ["content-type"]}],
    "urlRewrite": [{"path": {"prefix": "/v1"}, "authority": "none"}, {"path": {"full": CARD}}],
    "timeout": [{"requestTimeout": "30s"}],
    "retry": [{"codes": [500]}, {"attempts": 2, "codes": []}],
    "backendAuth": [{"key": "secret"}],
    "a2a": [{}],
}


@pytest.mark.parametrize("seed", range(3))
def test_generated_combinations(gateway, backend, real, seed):
    draw = random.Random(seed)
    routes = [
        gateway.route(
            [{"host": draw.choice([backend.host] * 4 + [NOBODY]), "weight": draw.choice([1] * 9 + [0])}],
            **{name: draw.choice(CHOICES[name]) for name in draw.sample(list(CHOICES), draw.randint(4, 9))},
        )
        for _ in range(8)
    ]
    credentials = [{}, bearer("k"), bearer("bad"), *[bearer(gateway.stack.token("ops"))] * 3]
    for (number, host), turn in product(enumerate(load_each(gateway, routes)), range(4)):
        method, path = draw.choice([("GET", "/a" + CARD), ("POST", "/a?b"), ("POST", "/"), ("OPTIONS", "/a")])
        headers = host | draw.choice(credentials) | draw.choice([{}, {"x-a": "mine"}])
        headers |= draw.choice([{}, {"origin": PAGE}, {"origin": "https://other.test", ASKS: "POST"}])
        body = {"method": "m" * draw.choice([1, 30])} if method == "POST" else None
        backend.always(
            draw.choice([{"url": "a"}, {"result": {"kind": "k" * 40}}]), draw.choice([200, 200, 500])
        )
        seen = steady(observe(gateway, method, path, headers=headers, json=body))
        for arrived in seen["forwarded"]:  # A token is new in each run.
            arrived["headers"]["authorization"] = [
                one[:9] for one in arrived["headers"].get("authorization", [])
            ]
        real.same(f"route {number}, request {turn}", seen)


# These come last because their many routes would make the metrics page slow for the tests above.
def test_origins(gateway, real):
    allowed = [
        PAGE,
        "HTTPS://APP.test:443",
        "https://*.test",
        "https://a*p.*",
        "http://*",
        "https://*:8443",
        "*",
    ]
    origins = [
        *(
            PAGE,
            "https://APP.test:0443",
            "http://app.test",
            "https://app.test:8443",
            "https://a.b.test",
            "null",
        ),
        *(
            "https://app.test/",
            "https://app.test:",
            "https://*.test",
            "https://u@a.test",
            "https://.test",
            "",
        ),
        *("https://a b.test", "https://é.test", "http://[::1]", "https://[::1]:8443", "https://app.test:0"),
    ]
    hosts = load_each(gateway, [gateway.route(cors={"allowOrigins": [one]}) for one in allowed])
    for one, host in zip(allowed, hosts, strict=True):
        replies = {origin: glance(gateway, headers=host | {"origin": origin.encode()}) for origin in origins}
        real.same(
            one, [name for name, seen in replies.items() if "access-control-allow-origin" in seen["headers"]]
        )


def test_preflights(gateway, backend, real):
    lists = ("allowMethods", "allowHeaders", "exposeHeaders")
    cases = [
        {"allowOrigins": []},
        {"maxAge": "1.9s"} | {name: ["GET", "X-a", "GET"] for name in lists},
        {"maxAge": "0s"} | {name: ["a", "*"] for name in lists},
        {"allowCredentials": True} | {name: ["*"] for name in lists},
    ]
    hosts = load_each(gateway, [gateway.route(cors={"allowOrigins": [PAGE]} | case) for case in cases])
    backend.always(headers={"access-control-allow-origin": "*", "access-control-expose-headers": "own"})
    asked = [{}, {ASKS: ""}, {ASKS: "put"}, {ASKS: "PUT", "access-control-request-headers": "B,, a ,c"}]
    asked += [{ASKS: "é".encode(), "access-control-request-headers": ","}]
    for (case, host), asks in product(enumerate(hosts), asked):
        seen = glance(gateway, "OPTIONS", headers=host | asks | {"origin": PAGE})
        real.same(f"{case} {asks}", [seen["headers"], len(seen["forwarded"])])
    for case, host in enumerate(hosts):
        real.same(f"{case} GET", glance(gateway, headers=host | {"origin": PAGE})["headers"])


def test_how_rules_combine(gateway, real):
    rules = [
        {kind: text} for kind in ("allow", "deny", "require") for text in ("true", "false", "jwt.a", "1")
    ]
    cases = [[], *([rule] for rule in rules), *([a, b] for a in rules[::2] for b in rules), ["false", "true"]]
    hosts = load_each(gateway, [gateway.route(authorization={"rules": case}) for case in cases])
    for case, host in zip(cases, hosts, strict=True):
        real.same(str(case), glance(gateway, headers=host)["status"])


def test_buckets(gateway, real):
    cases = [
        [],
        [bucket(0)],
        [bucket(2, tokensPerFill=0)],
        [bucket(2), bucket(1)],
        [bucket(0, type="tokens")],
    ]
    hosts = load_each(gateway, [gateway.route(localRateLimit=case) for case in cases])
    for case, host in zip(cases, hosts, strict=True):
        real.same(str(case), [steady(glance(gateway, headers=host))["headers"] for _ in range(3)])


def test_transformations(gateway, real):
    cases = [
        {"add": {"x-a": "jwt.sub"}},
        {"add": {"x-a": "'added'", "x-b": "'é'"}, "set": {"x-c": "request.headers['x-b']"}},
        {"set": {"x-a": "'set'", "x-b": "request.headers['x-a']"}, "remove": ["X-A"]},
        {"set": {"x-b": "request.headers['x-a']", "x-a": "''"}},
        {"set": {"x-a": "'a\\nb'", "te": "'set'", "cookie": "'a'", "authorization": "'set'"}},
    ]
    hosts = load_each(gateway, [gateway.route(transformations={"request": case}) for case in cases])
    for case, host in zip(cases, hosts, strict=True):
        real.same(str(case), glance(gateway, headers=host | {"x-a": "mine"})["forwarded"])
