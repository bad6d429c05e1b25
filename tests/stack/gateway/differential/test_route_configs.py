"""Values at the edge of what a key takes. The bundled gateway may refuse more, and never fewer."""

import pytest

from tests.stack.gateway.bench import JWT, TLS, bucket, document
from tests.stack.gateway.differential.observing import loads

ROUTE = {"backends": [{"host": "localhost:8081"}]}
DURATIONS = [1, "1", "1d", "-1s", "1 s", "1.s", "1h1h", "1281023h", "1281024h", "2000000h", "0.1ns"]
POLICIES = {
    "cors": [{}, {"allowMethods": ["a b"]}, {"allowHeaders": [""]}, {"allowOrigins": "*"}, {"maxAge": None}],
    "jwtAuth": [
        JWT | one for one in ({"mode": "Strict"}, {"audiences": "a"}, {"jwks": "{}"}, {"issuer": ""})
    ],
    "apiKey": [
        {"mode": "strict", "keys": keys}
        for keys in (
            [],
            [{"key": 1}],
            [{"key": ""}],
            [{"keyHash": "sha256:00"}],
            [{"key": "a", "keyHash": None}],
        )
    ],
    "authorization": [{}, *({"rules": [one]} for one in (True, {}, {"allow": "true", "deny": None}, "1 +"))],
    "localRateLimit": [
        *(bucket(1), [bucket(1, tokensPerFill=2)], [bucket(-1)], [bucket(1.0)], [bucket(1, type="Requests")]),
        *([{"fillInterval": "1s"}], [{"maxTokens": 1}]),
    ],
    "buffer": [
        {},
        {"request": {"maxBytes": -1}},
        {"request": {"failureMode": "FailOpen"}},
        {"request": None},
    ],
    "transformations": [
        {},
        {"request": None},
        *({"request": {"set": one}} for one in ({"a b": "1"}, {"a": 1})),
    ],
    "requestHeaderModifier": [{}, {"set": {"a": 1}}, {"add": [{"name": "a", "value": "b"}]}, {"remove": "a"}],
    "urlRewrite": [
        *(
            {"path": one}
            for one in ("/", {}, {"full": "/", "prefix": "/"}, {"full": "/", "prefix": None}, None)
        ),
        *(
            {"authority": one}
            for one in ("a", "Auto", {"port": 0}, {"port": "1"}, {"host": "a", "port": 1}, [])
        ),
    ],
    "timeout": [{"requestTimeout": one} for one in (*DURATIONS, None)],
    "retry": [
        {},
        {"codes": [99]},
        {"codes": ["503"]},
        {"codes": [], "attempts": 0},
        {"codes": [], "attempts": 256},
    ],
    "backendAuth": [
        *({}, {"key": None}, {"key": 1}, {"key": {}}, {"key": {"file": "absent"}}, {"key": ""}),
        *({"key": {"value": "a", "location": one}} for one in ({}, {"header": {}}, {"header": "a"})),
    ],
    "a2a": [None, True, {"a": 1}],
}
MATCHES = [
    *({"path": one} for one in ("/", {}, {"prefix": "/"}, {"exact": "/", "regex": None})),
    *({"path": {"regex": regex}} for regex in ("(", "a{", "")),
    *(
        {"method": None},
        {"method": 1},
        {"headers": [{"name": "a"}]},
        {"query": [{"name": "a", "value": "b"}]},
    ),
]
BACKENDS = [{}, {"host": "localhost"}, {"host": "localhost:65536"}, {"host": "localhost:1", "mcp": None}]
LISTENERS = [{}, {"routes": []}, {"routes": [], "protocol": "HTTPS"}, {"routes": [], "name": "a/b"}]
GATEWAYS = [{"protocol": "http"}, {"protocol": "HTTP", "tls": TLS}, {"tls": TLS | {"key": "$LAB_TLS_CERT"}}]
CASES = {
    **{
        name: {str(one): document(ROUTE | {"policies": {name: one}}) for one in all_}
        for name, all_ in POLICIES.items()
    },
    "matches": {str(one): document(ROUTE | {"matches": [one]}) for one in MATCHES},
    "backends": {str(one): document({"backends": [one]}) for one in BACKENDS},
    "routes": {
        str(one): document(ROUTE | one)
        for one in (
            {"gateways": []},
            {"gateways": "other"},
            {"hostnames": "a"},
            {"name": ""},
            {"policies": None},
        )
    },
    "binds": {str(one): document(binds=[{"port": 3000, "listeners": [one]}]) for one in LISTENERS}
    | {"port taken": document(binds=[{"port": 3001, "listeners": [{"routes": []}]}])},
    "gateways": {str(one): document(gateways={"default": {"port": 3001} | one}) for one in GATEWAYS}
    | {name: document(gateways={name: {"port": 3001}}) for name in ("a/b", "")}
    | {"no default": document(ROUTE, gateways={"other": {"port": 3001}})},
}


@pytest.mark.parametrize("key", CASES)
def test_what_agentgateway_refuses_is_refused(gateway, real, key):
    loaded = {label: loads(gateway, config) for label, config in CASES[key].items()}
    real_loads = {label: real.did(label, seen) for label, seen in loaded.items()}
    assert [label for label in loaded if loaded[label] and not real_loads[label]] == []
