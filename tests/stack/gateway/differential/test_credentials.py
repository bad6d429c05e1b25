"""`jwtAuth` and `apiKey`. The keys are new in each run, so no label holds a token."""

import hashlib
import json
import time
from itertools import product

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, rsa
from jwt.utils import base64url_encode

from tests.stack.gateway.bench import bearer, document
from tests.stack.gateway.differential.observing import glance, load_each, loads, observe

CLAIMS = {"iss": "i", "aud": "a", "sub": "s", "exp": 2**40, "nbf": 1}
ODD_VALUES = [None, True, 7, -1, 1.5, 2.0**41, 2**64, "", "other", ["i", "a"], ["i", "a", 1], [], {}]


@pytest.fixture(scope="module")
def keys():
    return {
        "ES256": ec.generate_private_key(ec.SECP256R1()),
        "ES384": ec.generate_private_key(ec.SECP384R1()),
        "ES512": ec.generate_private_key(ec.SECP521R1()),
        "EdDSA": ed25519.Ed25519PrivateKey.generate(),
        "RS256": rsa.generate_private_key(65537, 2048),
    }


def public(key, algorithm="ES256", **others):
    return jwt.get_algorithm_by_name(algorithm).to_jwk(key.public_key(), as_dict=True) | {"kid": "k"} | others


def policy(*listed, **others):
    jwks = json.dumps({"keys": listed})
    return {"mode": "strict", "issuer": "i", "audiences": ["a", "b"], "jwks": jwks, **others}


def token(key, claims=CLAIMS, header=None, algorithm="ES256"):
    """A part that is given as text is signed as it is."""
    parts = (header or {"alg": algorithm, "kid": "k"}, claims)
    signed = b".".join(base64url_encode((p if isinstance(p, str) else json.dumps(p)).encode()) for p in parts)
    return (signed + b"." + base64url_encode(jwt.get_algorithm_by_name(algorithm).sign(signed, key))).decode()


def verdict(gateway, headers):
    """The libraries have their own words for bad JSON and bad base64, so those are cut off."""
    seen = glance(gateway, headers=headers)
    text = seen["body"]
    for kind in ("Json", "Base64"):
        text = text.partition(f"Error({kind}")[0] + kind * (f"Error({kind}" in text)
    return [
        seen["status"],
        text,
        *(one["headers"].get("authorization") is not None for one in seen["forwarded"]),
    ]


def test_claims_of_every_type(gateway, real, keys):
    key = keys["ES256"]
    for name in CLAIMS:
        options = [{"jwtValidationOptions": {"requiredClaims": names}} for names in ([], [name, "jti"])]
        hosts = load_each(gateway, [gateway.route(jwtAuth=policy(public(key), **one)) for one in options])
        absent = {other: value for other, value in CLAIMS.items() if other != name}
        for claims in (absent, *(CLAIMS | {name: value} for value in ODD_VALUES)):
            verdicts = [verdict(gateway, host | bearer(token(key, claims))) for host in hosts]
            real.same(f"{name}: {claims.get(name, 'absent')!r}", verdicts)


def test_audiences_and_the_leeway(gateway, real, keys):
    key, cases = keys["ES256"], [{"audiences": None}, {"audiences": []}, {"issuer": "I"}, {}]
    hosts = load_each(gateway, [gateway.route(jwtAuth=policy(public(key), **case)) for case in cases])
    for case, host in zip(cases, hosts, strict=True):
        real.same(str(case), verdict(gateway, host | bearer(token(key))))
    for age in (10, 70):
        claims = CLAIMS | {"exp": int(time.time()) - age}
        real.same(f"{age} s past", verdict(gateway, hosts[-1] | bearer(token(key, claims))))
    for subject in ("é", 7):
        real.same(
            repr(subject), observe(gateway, headers=hosts[-1] | bearer(token(key, CLAIMS | {"sub": subject})))
        )


def test_malformed_tokens(gateway, real, keys):
    key, usual = keys["ES256"], {"alg": "ES256", "kid": "k"}
    good = token(key)
    head, claims, signature = good.split(".")
    changes = [
        *({"alg": name} for name in ("none", "es256", "HS256", "ES384", "RS256", None, ["ES256"])),
        *({"kid": name} for name in (None, 1, "", 'é"\n')),
        *({"typ": 1}, {"typ": None}, {"own": "a"}, {"own": 1}, {"own": None}, {"b64": False}, {"jwk": {}}),
        *(
            {"crit": ["own"]},
            {"crit": "own"},
            {"x5c": ["a"]},
            {"x5c": [1]},
            {"zip": "a"},
            {"jwk": public(key)},
        ),
    ]
    tokens = {str(change)[:24]: token(key, header=usual | change) for change in changes}
    for text in ("[]", "{", '{"kid": "k"}', '{"alg": "ES256", "kid": "x", "kid": "k"}'):
        tokens[f"header {text}"] = token(key, header=text)
    for text in (
        "[]",
        "",
        '{"exp": 1, "exp": 2e12}',
        '{"exp": 2e12, "a": 1e999}',
    ):
        tokens[f"claims {text}"] = token(key, text)
    tokens |= {
        "deep": token(key, '{"exp": 2e12, "a": ' + "[" * 130 + "]" * 130 + "}"),
        "one part": head,
        "two parts": f"{head}.{claims}",
        "four parts": f"{good}.a",
        "unsigned": f"{head}.{claims}.",
        "padded": f"{good}==",
        "spare bits": good[:-1] + chr(ord(good[-1]) + 1),
        "other claims": f"{head}.e30.{signature}",
        "not base64": "a!.b.c",
    }
    gateway.load(jwtAuth=policy(public(key)))
    for label, text in tokens.items():
        real.same(label, verdict(gateway, bearer(text)))
    repeated = token(key, '{"exp": 2e12, "own": 1, "own": 2}')
    real.differs("a repeated claim", verdict(gateway, bearer(repeated))[0], ours=401)


def test_which_algorithms_a_key_allows(gateway, real, keys):
    cases = [(name, {}) for name in keys] + [("ES256", {"alg": "ES384"}), ("ES256", {"use": "enc"})]
    cases += [("RS256", {"alg": name}) for name in ("RS256", "PS384", "RSA-OAEP")]
    routes = [gateway.route(jwtAuth=policy(public(keys[name], name, **more))) for name, more in cases]
    signers = keys | dict.fromkeys(("RS512", "PS384"), keys["RS256"])
    tokens = {name: token(key, algorithm=name) for name, key in signers.items()}
    for case, host in zip(cases, load_each(gateway, routes), strict=True):
        real.same(
            str(case), {name: verdict(gateway, host | bearer(text))[:2] for name, text in tokens.items()}
        )


def test_key_sets(gateway, real, keys):
    good = public(keys["ES256"])
    changes = [{"kid": None}, {"kid": 1}, {"use": 1}, {"key_ops": "verify"}, {"x5c": "a"}, {"alg": 1}]
    changes += [{"x": good["x"] + "="}, {"x": None}, {"kty": "ec"}, {"own": [1], "x5t": None}, {"alg": "own"}]
    others = [
        {"kty": "oct", "k": "YQ", "kid": "o"},
        public(ed448.Ed448PrivateKey.generate(), "EdDSA", kid="o"),
        public(ec.generate_private_key(ec.SECP256K1()), kid="o"),
        public(ec.generate_private_key(ec.SECP256R1())),
        1,
    ]
    sets = [[good | change] for change in changes] + [[good, other] for other in others]
    for number, listed in enumerate(sets):
        loaded = loads(gateway, document(gateway.route(jwtAuth=policy(*listed))))
        real.same(str(number), loaded and verdict(gateway, bearer(token(keys["ES256"]))))


def test_modes_and_spellings(gateway, real, keys):
    good = token(keys["ES256"])
    hashed = f"sha256:{hashlib.sha256(good.encode()).hexdigest().upper()}"
    settings = {
        "jwtAuth": policy(public(keys["ES256"])),
        "apiKey": {"keys": [{"keyHash": hashed}, {"key": "é"}]},
    }
    cases = list(product(settings, ("strict", "optional", "permissive")))
    hosts = load_each(
        gateway, [gateway.route(**{name: settings[name] | {"mode": mode}}) for name, mode in cases]
    )
    spellings = [[], ["Bearer %"], ["bEARER %"], ["Bearer  %"], ["Bearer\t%"], ["Bearer"], ["%"], ["Basic %"]]
    spellings += [["Bearer é"], ["Bearer bad"], ["Bearer %", "Bearer bad"], ["Basic a", "Bearer %"]]
    for (case, host), values in product(zip(cases, hosts, strict=True), spellings):
        headers = [*host.items(), *(("authorization", one.replace("%", good).encode()) for one in values)]
        real.same(f"{case} {values}", verdict(gateway, headers))
