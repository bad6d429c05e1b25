import pytest

from tests.stack.gateway.bench import JWT, NOBODY, bucket

GOOD, EVIL = "https://app.lab.test", "http://evil.invalid"
POLICY = {
    "allowOrigins": [GOOD],
    "allowMethods": ["GET", "POST"],
    "allowHeaders": ["Content-Type", "A2A-Version"],
    "exposeHeaders": ["X-Id"],
    "allowCredentials": True,
    "maxAge": "1m30s",
}
ASKS = {"access-control-request-method": "DELETE", "access-control-request-headers": "x-other"}
READABLE = {"allow-origin": GOOD, "allow-credentials": "true", "expose-headers": "x-id"}
PREFLIGHT = READABLE | {
    "allow-methods": "GET,POST",
    "allow-headers": "content-type,a2a-version",
    "max-age": "90",
}
THE_BACKENDS_OWN = {"allow-origin": "*"}


def cors(response):
    prefix = "access-control-"
    return {
        name.removeprefix(prefix): value
        for name, value in response.headers.items()
        if name.startswith(prefix)
    }


@pytest.mark.parametrize(
    ("method", "headers", "forwarded", "expected"),
    [
        ("OPTIONS", ASKS, True, THE_BACKENDS_OWN),
        ("OPTIONS", {"origin": GOOD, **ASKS}, False, PREFLIGHT),
        ("OPTIONS", {"origin": GOOD}, False, PREFLIGHT),
        ("OPTIONS", {"origin": EVIL, **ASKS}, False, {}),
        ("OPTIONS", {"origin": EVIL}, True, THE_BACKENDS_OWN),
        ("POST", {"origin": GOOD}, True, READABLE),
        ("POST", {"origin": EVIL}, True, THE_BACKENDS_OWN),
    ],
)
def test_each_kind_of_request(gateway, backend, method, headers, forwarded, expected):
    gateway.load(cors=POLICY)
    backend.always(headers={"access-control-allow-origin": "*"})
    response = gateway.request(method, headers=headers)
    assert (response.status_code, response.text, cors(response)) == (200, "ok" if forwarded else "", expected)
    assert "vary" not in response.headers
    assert gateway.logged.get("reason") == (None if forwarded else "DirectResponse")


@pytest.mark.parametrize(
    ("allowed", "origin", "matches"),
    [
        (GOOD, f"{GOOD}:443", True),
        (GOOD, f"{GOOD}:8443", False),
        (GOOD, "http://app.lab.test", False),
        (GOOD, f"{GOOD}.evil.invalid", False),
        (GOOD, "null", False),
        ("https://*.lab.test", GOOD, True),
        ("https://*.lab.test", "https://evillab.test", False),
        ("*", EVIL, True),
    ],
)
def test_origins_match_on_scheme_host_and_port(gateway, allowed, origin, matches):
    gateway.load(cors={"allowOrigins": [allowed]})
    assert cors(gateway.get(headers={"origin": origin})) == ({"allow-origin": origin} if matches else {})


def test_the_courses_origin_stands_for_the_web_clients_real_one(gateway):
    gateway.load(cors={"allowOrigins": ["http://localhost:8001"]})
    origin = gateway.stack.ports.origin(8001, "localhost")
    assert cors(gateway.get(headers={"origin": origin})) == {"allow-origin": origin}


@pytest.mark.parametrize(
    ("asks", "credentials", "expected"),
    [(ASKS, True, ("DELETE", "x-other")), ({}, False, ("*", "*")), ({}, True, (None, None))],
)
def test_wildcard_lists_echo_the_request(gateway, asks, credentials, expected):
    gateway.load(
        cors=POLICY | {"allowMethods": ["*"], "allowHeaders": ["*"], "allowCredentials": credentials}
    )
    headers = cors(gateway.request("OPTIONS", headers={"origin": GOOD, **asks}))
    assert (headers.get("allow-methods"), headers.get("allow-headers")) == expected


@pytest.mark.parametrize(
    ("status", "policies"),
    [
        (401, {"jwtAuth": JWT}),
        (403, {"authorization": {"rules": ["false"]}}),
        (429, {"localRateLimit": [bucket(0)]}),
        (503, {}),
    ],
)
def test_an_allowed_page_can_read_a_refusal(gateway, status, policies):
    gateway.load([{"host": NOBODY}], cors=POLICY, **policies)
    response = gateway.get(headers={"origin": GOOD})
    assert (response.status_code, cors(response)) == (status, READABLE)
