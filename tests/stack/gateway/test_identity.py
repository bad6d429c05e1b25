import hashlib
import json
import string

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from hypothesis import given
from hypothesis import strategies as st
from jwt.utils import base64url_encode

from stack.gateway.policies.jwks import PublicKey
from stack.gateway.policies.jwt_token import BadToken, signed_claims
from stack.launcher import ConfigError
from stack.launcher.credentials import KEY_ID
from stack.launcher.rendering import check_config
from tests.stack.gateway.bench import JWT, bearer, bundled_only, document

SUBJECT = {"request": {"set": {"x-verified-subject": "jwt.sub"}}}
STRANGER = ec.generate_private_key(ec.SECP256R1())
INVALID = "the token is invalid or malformed: Error"
FAR = {"exp": 2**40}


def signed(key=STRANGER, algorithm="ES256", claims=FAR, **headers):
    return jwt.encode(claims, key and jwt.Key.load(key, algorithm), algorithm, headers=headers)


def key_set(key, algorithm):
    public = jwt.get_algorithm_by_name(algorithm).to_jwk(key.public_key(), as_dict=True)
    return json.dumps({"keys": [public | {"kid": "mine"}]})


@pytest.mark.parametrize(
    ("token", "problem"),
    [
        (None, "no bearer token found"),
        ({"lifetime_s": -120}, f"{INVALID}(ExpiredSignature)"),
        ({"aud": "other"}, f"{INVALID}(InvalidAudience)"),
        ({"iss": "other"}, f"{INVALID}(InvalidIssuer)"),
        ({"exp": None}, f'{INVALID}(MissingRequiredClaim("exp"))'),
        ({"exp": "never"}, f'{INVALID}(MissingRequiredClaim("exp"))'),
        (signed(kid=KEY_ID), f"{INVALID}(InvalidSignature)"),
        (signed("s" * 32, "HS256", kid=KEY_ID), f"{INVALID}(InvalidAlgorithm)"),
        ("a.b", "the token header is malformed: Error(InvalidToken)"),
        (signed(), "the token header does not specify a `kid`"),
        (signed(kid="other"), 'token uses the unknown key "other"'),
    ],
    ids=lambda value: "" if str(value).startswith("ey") else str(value)[-24:],
)
def test_a_bad_token_gets_a_401_that_says_why(gateway, backend, token, problem):
    gateway.load(jwtAuth=JWT)
    token = gateway.stack.token("ops-admin", **token) if isinstance(token, dict) else token
    response = gateway.get(headers=bearer(token) if token else {})
    assert (response.status_code, response.text) == (401, f"authentication failure: {problem}")
    assert "www-authenticate" not in response.headers
    assert (gateway.logged["reason"], backend.seen) == ("JwtAuth", [])


def test_an_unsigned_token_is_refused(gateway):
    gateway.load(jwtAuth=JWT)
    response = gateway.get(headers=bearer(signed(None, "none", kid=KEY_ID)))
    assert response.status_code == 401 and "unknown variant `none`" in response.text


@given(st.text(string.printable, max_size=40), st.recursive(st.none() | st.text(max_size=3), st.lists))
def test_whatever_is_sent_as_a_token_is_refused_with_a_reason(text, value):
    header = base64url_encode(json.dumps({"alg": "ES256", "kid": "mine", text[:3]: value}).encode()).decode()
    for token in (text, f"{header}.{text}", f"{header}.e30.{text}"):
        with pytest.raises(BadToken):
            signed_claims(token, {"mine": PublicKey(STRANGER.public_key(), ("ES256",))})


@pytest.mark.parametrize(
    ("change", "problem"), [({"alg": "ES256"}, "cannot be ES256"), ({}, "2048 to 8192 bits")]
)
def test_a_key_that_could_verify_nothing_is_refused_at_load(gateway, change, problem):
    (key,) = json.loads(key_set(rsa.generate_private_key(65537, 2048 if change else 1024), "RS256"))["keys"]
    with pytest.raises(ConfigError, match=problem):
        check_config(
            document(gateway.route(jwtAuth=JWT | {"jwks": json.dumps({"keys": [key | change]})})), {}
        )


@bundled_only
def test_a_token_that_was_accepted_still_expires_after_its_leeway(gateway):
    gateway.load(jwtAuth=JWT)
    headers = bearer(gateway.stack.token("ops-admin", lifetime_s=100))
    gateway.stack.advance_clock(110)
    assert gateway.get(headers=headers).status_code == 200
    gateway.stack.advance_clock(51)
    assert gateway.get(headers=headers).status_code == 401


@pytest.mark.parametrize(
    ("algorithm", "make"),
    [
        ("ES256", lambda: STRANGER),
        ("EdDSA", ed25519.Ed25519PrivateKey.generate),
        ("RS256", lambda: rsa.generate_private_key(65537, 2048)),
    ],
)
def test_an_absent_issuer_passes_unless_it_is_required(gateway, algorithm, make):
    key = make()
    policy, headers = JWT | {"jwks": key_set(key, algorithm)}, bearer(signed(key, algorithm, kid="mine"))
    gateway.load(jwtAuth=policy)
    assert gateway.get(headers=headers).status_code == 200
    gateway.load(jwtAuth=policy | {"jwtValidationOptions": {"requiredClaims": ["iss"]}})
    assert gateway.get(headers=headers).status_code == 401


@pytest.mark.parametrize("policy", ["jwtAuth", "apiKey"])
@pytest.mark.parametrize(
    ("mode", "missing", "bad"), [("strict", 401, 401), ("optional", 200, 401), ("permissive", 200, 200)]
)
def test_mode_decides_about_missing_and_bad_credentials(gateway, backend, policy, mode, missing, bad):
    settings = JWT if policy == "jwtAuth" else {"keys": [{"key": "$LAB_API_KEY"}]}
    good = gateway.stack.token("ops-admin") if policy == "jwtAuth" else gateway.stack.credentials.api_key
    gateway.load(**{policy: settings | {"mode": mode}})
    statuses = [gateway.get(headers=headers).status_code for headers in ({}, bearer("bad"), bearer(good))]
    assert statuses == [missing, bad, 200]
    assert "authorization" not in backend.seen[-1].headers
    assert good not in json.dumps(gateway.stack.access_log()) + gateway.output


def test_a_key_can_be_listed_by_its_hash_and_carry_metadata(gateway, backend):
    key = {"keyHash": f"sha256:{hashlib.sha256(b'k').hexdigest()}", "metadata": {"team": "ops"}}
    gateway.load(apiKey={"mode": "strict", "keys": [key]}, authorization={"rules": ['apiKey.team == "ops"']})
    assert gateway.get(headers=bearer("k")).status_code == 200
    assert gateway.get().text == "api key authentication failure: no API Key found"
    assert (
        gateway.get(headers=bearer(key["keyHash"])).text
        == "api key authentication failure: invalid credentials"
    )
    assert gateway.logged["reason"] == "APIKeyAuth"


@pytest.mark.parametrize(
    ("rules", "allowed"),
    [
        ([], True),
        (["false", {"allow": 'jwt.sub == "ops-admin"'}], True),
        (['jwt.sub == "ops-viewer"'], False),
        (["true", {"deny": 'request.path.startsWith("/a")'}], False),
        ([{"deny": "false"}], True),
        (["true", {"require": 'request.method == "POST"'}], False),
        ([{"require": 'request.headers["x-team"].lowerAscii() == "ops"'}], True),
        (["jwt.absent == 1"], False),
        ([{"require": "jwt.absent == 1"}], False),
        ([{"deny": "jwt.absent == 1"}], True),
        (["jwt.sub"], False),
        (['source.address == "127.0.0.1" && jwt.groups.exists(g, g == "ops")'], True),
    ],
)
def test_rules(gateway, rules, allowed):
    gateway.load(jwtAuth=JWT, authorization={"rules": rules})
    response = gateway.get(
        "/a", headers=bearer(gateway.stack.token("ops-admin", groups=["ops"])) | {"X-Team": "OPS"}
    )
    assert (response.status_code, response.text) == (
        (200, "ok") if allowed else (403, "authorization failed")
    )
    assert gateway.logged["jwt.sub"] == "ops-admin"


@pytest.mark.parametrize(
    ("subject", "arrives"), [("ops-viewer", ["ops-viewer"]), (None, None), (7, None), ("a\r\nb: c", None)]
)
def test_forged_identity_headers_never_reach_the_backend(gateway, backend, subject, arrives):
    gateway.load(jwtAuth=JWT | {"mode": "optional"}, transformations=SUBJECT)
    forged = [("x-verified-subject", "ops-admin"), ("X-Verified-Subject", "ops-admin")]
    gateway.get(headers=[*forged, *(bearer(gateway.stack.token(subject)).items() if subject else [])])
    assert backend.seen[0].headers.get_all("x-verified-subject") == arrives


def test_a_client_cannot_have_the_identity_header_dropped_as_hop_by_hop(gateway, backend):
    gateway.load(jwtAuth=JWT, transformations=SUBJECT)
    gateway.get(headers=bearer(gateway.stack.token("ops-viewer")) | {"connection": "x-verified-subject"})
    assert backend.seen[0].headers["x-verified-subject"] == "ops-viewer"


def test_transformations_add_then_set_then_remove(gateway, backend):
    changes = {
        "remove": ["c"],
        "set": {"b": "request.host", "c": '"set"', "d": "unquoted"},
        "add": {"a": "request.scheme", "b": '"added"'},
    }
    gateway.load(transformations={"request": changes})
    gateway.get(headers={"a": "mine", "d": "mine", "host": "public.test:1"})
    arrived = [backend.seen[0].headers.get_all(name) for name in "abcd"]
    assert arrived == [["mine", "http"], ["public.test:1"], None, None]


def test_repeated_headers_all_arrive_whatever_their_letter_case(gateway, backend):
    gateway.load(transformations={"request": {"add": {"x-forwarded-host": '"added"'}}})
    gateway.get(
        headers=[("X-Forwarded-Host", "mine"), ("x-verified-subject", "a"), ("X-Verified-Subject", "b")]
    )
    assert backend.seen[0].headers.get_all("x-forwarded-host") == ["mine", "added"]
    assert backend.seen[0].headers.get_all("x-verified-subject") == ["a", "b"]
