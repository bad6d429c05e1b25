"""CEL, compared with agentgateway: every operator and function on every type."""

import json
import time

import pytest

from stack.launcher import ConfigError
from tests.stack.gateway.bench import JWT, NOBODY, bearer, document
from tests.stack.gateway.differential import cel_cases as cases
from tests.stack.gateway.differential.observing import load_each, loads

PER_ROUTE = 80  # The test backend takes 100 headers.
# Shows the type, and tells a missing key from any other error. Those leave no header.
DESCRIBED = 'default([{}\n].map(v, string(type(v)) + " " + toJson(v))[0], "missing")'


def ask(gateway, policies, headers=cases.HEADERS):
    """Sends one request to a route for each set of policies. Yields the status and what was forwarded."""
    token = gateway.stack.credentials.token("maria", time.time(), **cases.CLAIMS)
    for host in load_each(gateway, [gateway.route(**{"jwtAuth": JWT} | one) for one in policies]):
        gateway.backend.seen.clear()
        sent = [("authorization", f"Bearer {token}"), *headers, *host.items()]
        status = gateway.get(cases.TARGET, headers=sent).status_code
        yield status, gateway.backend.seen[0].headers if gateway.backend.seen else None


def as_headers(gateway, expressions, **options):
    groups = [expressions[start : start + PER_ROUTE] for start in range(0, len(expressions), PER_ROUTE)]
    named = [{f"value-{number}": one for number, one in enumerate(group)} for group in groups]
    answers = ask(gateway, [{"transformations": {"request": {"set": one}}} for one in named], **options)
    return [forwarded[name] for names, (_, forwarded) in zip(named, answers, strict=True) for name in names]


def described(gateway, expressions, **options):
    def in_order(header):  # agentgateway's maps have no fixed order.
        kind, _, value = header.encode("latin-1").decode().partition(" ")
        return f"{kind} {json.dumps(json.loads(value), sort_keys=True)}" if value else kind

    headers = as_headers(gateway, [DESCRIBED.format(one) for one in expressions], **options)
    return [in_order(header) if header else "error" for header in headers]


def statuses(gateway, effect, expressions):
    rules = [{"authorization": {"rules": [{effect: one}]}} for one in expressions]
    return [status for status, _ in ask(gateway, rules)]


def compare(real, groups, observe):
    """One recorded line for each group of expressions. A failure names the expression."""
    seen = iter(observe([one for group in groups.values() for one in group]))
    for label, group in groups.items():
        ours = [next(seen) for _ in group]
        results = zip(group, ours, real.did(label, ours), strict=True)
        assert [(one, mine, theirs) for one, mine, theirs in results if mine != theirs] == []
        real.compared += len(group) - 1


EVERYTHING = cases.TYPES + cases.NUMBERS + cases.OTHERS
VALUES = {
    "chosen": {one[:120]: [one] for one in cases.CHOSEN},
    "one operand": {form: cases.filled(form, EVERYTHING) for form in cases.UNARY},
    "two operands": {form: cases.filled(form, cases.TYPES, cases.TYPES) for form in cases.BINARY},
    "numbers": {form: cases.filled(form, cases.NUMBERS, cases.NUMBERS) for form in cases.ARITHMETIC},
    "text": {form: cases.filled(form, *operands) for form, operands in cases.OF_TEXT.items()},
    "generated": {f"seed {seed}": cases.generated(seed, 100) for seed in range(5)},
}


@pytest.mark.parametrize("kind", VALUES)
def test_values(gateway, real, kind):
    compare(real, VALUES[kind], lambda expressions: described(gateway, expressions))


@pytest.mark.parametrize("effect", ["allow", "deny", "require"])
def test_rules(gateway, real, effect):
    groups = {form: cases.filled(form, cases.TYPES) for form in ("@", "!(@)", '(@).contains("ops")')}
    groups |= {form: cases.filled(form, cases.TYPES) for form in ('(@).startsWith("x")', "@ || true")}
    groups["generated"] = cases.generated(effect, 60)
    compare(real, groups, lambda expressions: statuses(gateway, effect, expressions))


def test_header_text(gateway, real):
    texts = [
        '"é"',
        '"a\\tb"',
        '" a "',
        '"a\\nb: c"',
        '"a\\x7f"',
        '"a\\x00"',
        '"a\\x85"',
        '""',
        'b"\\xc3\\xa9"',
    ]
    groups = {one: [one] for one in [*cases.TYPES, *texts, "request.uri", "jwt.rawToken", "request.headers"]}
    groups["JSON"] = cases.filled("toJson(@)", ["1e21", "1e-7", "1e16", "2.0", '"é\\x01"', "{true: [1u]}"])
    compare(real, groups, lambda expressions: as_headers(gateway, expressions))


def test_bytes_that_are_not_utf8_are_replaced_in_a_header(gateway, real):
    real.differs("header", as_headers(gateway, [r'b"a\xff"']), ours=["a\ufffd".encode().decode("latin-1")])


def test_without_a_token_jwt_is_null(gateway, real):
    asked = ["jwt", "jwt.sub", "has(jwt.sub)", '"sub" in jwt', 'jwt["sub"]', "size(jwt)", "jwt.rawToken"]
    changes = {f"value-{number}": DESCRIBED.format(one) for number, one in enumerate(asked)}
    gateway.load(transformations={"request": {"set": changes}})
    gateway.get()
    real.same("values", [gateway.backend.seen[0].headers[name] for name in changes])


def test_an_api_key_has_its_metadata(gateway, real):
    asked = ["apiKey.key", "apiKey.n", "apiKey.list[0]", "apiKey.map.n", "size(apiKey)", "has(apiKey.key)"]
    asked += ["apiKey.absent", "[apiKey.key].join()", '{"a": apiKey}.a.n', '{"a": apiKey}.a.map.n']
    changes = {f"value-{number}": DESCRIBED.format(one) for number, one in enumerate(asked)}
    keys = [{"key": "full", "metadata": {"n": 1, "list": [1], "map": {"n": 1}}}, {"key": "bare"}]
    gateway.load(apiKey={"mode": "strict", "keys": keys}, transformations={"request": {"set": changes}})
    for key in ("full", "bare"):
        gateway.get(headers={"authorization": f"Bearer {key}"})
        real.same(key, [gateway.backend.seen[-1].headers[name] for name in changes])


def test_headers_about_the_connection(gateway, real):
    headers = [
        ("connection", "keep-alive, x-team"),
        ("x-team", "ops"),
        ("keep-alive", "5"),
        ("te", "trailers"),
    ]
    headers += [("proxy-authorization", "a"), ("expect", "100-continue"), ("upgrade", "a")]
    groups = {name: [f'request.headers["{name}"]'] for name, _ in headers}
    compare(real, groups, lambda expressions: described(gateway, expressions, headers=headers))


def test_spaces_around_a_header_are_not_part_of_it(gateway, real):
    gateway.load(authorization={"rules": [{"deny": 'request.headers["x-team"] == "ops"'}]})
    for value in ("ops  ", "\t ops\t", "o ps"):
        with gateway.connect() as connection:
            connection.sendall(f"GET / HTTP/1.1\r\nhost: a\r\nx-team:{value}\r\n\r\n".encode())
            real.same(value, connection.recv(12).decode())


def test_what_the_log_sees_of_each_outcome(gateway, real):
    asked = [
        "request.method",
        "request.uri",
        "jwt.sub",
        "response.code",
        "backend.type",
        "source.address",
    ]
    asked += ['request.headers["x-set"]', 'request.headers["x-team"]', '"authorization" in request.headers']
    changes = {"transformations": {"request": {"set": {"x-set": '"1"'}, "remove": ["x-team"]}}}
    changes |= {"jwtAuth": JWT, "urlRewrite": {"path": {"full": "/new"}}}
    routes = {
        "forwarded": gateway.route(**changes),
        "forbidden": gateway.route(authorization={"rules": ["false"]}, **changes),
        "unauthorized": gateway.route(jwtAuth=JWT | {"issuer": "other"}),
        "down": gateway.route([{"host": NOBODY}], **changes),
    }
    by_host = [route | {"hostnames": [name]} for name, route in routes.items()]
    log = {"add": {f"value{number}": one for number, one in enumerate(asked)}}
    gateway.stack.load_config(document(*by_host, frontendPolicies={"accessLog": log}))
    token = gateway.stack.credentials.token("maria", time.time())
    for name in [*routes, "unrouted"]:
        gateway.get("/old?a=1", headers={"host": name, "x-team": "ops", **bearer(token)})
        line = gateway.logged
        real.same(name, {one: line.get(field) for field, one in log["add"].items()})


def test_log_fields(gateway, real):
    asked = [*cases.TYPES, "0.0 / 0.0", "[0.0 / 0.0]", r'b"\xff\xfe"', "{1: {true: b'a'}}", "jwt.huge", "[]"]
    asked += ["response.code", "type(response.code)", "request.pathAndQuery", 'request.headers["x-twice"]']
    asked += ["jwt.rawToken", "jwt.mixed", "llm == null", "mcp == null", "source.address", "backend.type"]
    fields = {f"value{number}": one for number, one in enumerate(asked)}
    policies = {"accessLog": {"add": fields}}
    gateway.stack.load_config(document(gateway.route(jwtAuth=JWT), frontendPolicies=policies))
    token = gateway.stack.credentials.token("maria", time.time(), **cases.CLAIMS)
    gateway.get(cases.TARGET, headers=[("authorization", f"Bearer {token}"), *cases.HEADERS])
    line = gateway.logged
    for name, expression in fields.items():
        real.same(expression, line.get(name, "no field"))


def with_rules(gateway, *rules):
    return document(gateway.route(authorization={"rules": [{"deny": rule} for rule in rules]}))


def test_what_agentgateway_refuses_at_load(gateway, real):
    for expression in cases.INVALID:
        real.same(expression, loads(gateway, with_rules(gateway, expression)))


def test_what_only_the_bundled_gateway_refuses(gateway, real):
    real.differs("loads", loads(gateway, with_rules(gateway, *cases.REFUSED)), ours=False)
    for expression, words in () if real.is_running else cases.REFUSED.items():
        with pytest.raises(ConfigError) as refusal:
            gateway.stack.load_config(with_rules(gateway, expression))
        assert words in str(refusal.value)
