import json
from contextlib import suppress
from functools import reduce
from operator import getitem

import jwt
import pytest
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.types import AgentCard
from a2a.utils.errors import InvalidParamsError
from a2a.utils.proto_utils import validate_proto_required_fields
from a2a.utils.signing import create_agent_card_signer, create_signature_verifier
from cryptography.hazmat.primitives.asymmetric import ed25519
from google.protobuf.json_format import ParseDict
from hypothesis import given
from hypothesis import strategies as st
from jwt.algorithms import OKPAlgorithm

from stack.door.card import build_card
from stack.protocols import cards
from stack.support.errors import StackError

URL = "https://agent.example/"
KEY = cards.new_key("door-1")
KEYS = cards.public_keys(KEY)
PLAIN = build_card(URL) | {"name": "Opérations"}
SIGNED = cards.sign(PLAIN, KEY)
FLOW = {"tokenUrl": URL, "scopes": {"read": "Read"}}
FULL = SIGNED | {
    "provider": {"url": URL, "organization": "Ops"},
    "securitySchemes": {
        "key": {"apiKeySecurityScheme": {"location": "header", "name": "x-key"}},
        "bearer": {"httpAuthSecurityScheme": {"scheme": "Bearer", "bearerFormat": "JWT"}},
        "oidc": {"openIdConnectSecurityScheme": {"openIdConnectUrl": URL}},
        "code": {"oauth2SecurityScheme": {"flows": {"authorizationCode": FLOW | {"authorizationUrl": URL}}}},
        "device": {"oauth2SecurityScheme": {"flows": {"deviceCode": FLOW | {"deviceAuthorizationUrl": URL}}}},
        "client": {"oauth2SecurityScheme": {"flows": {"clientCredentials": FLOW}}},
    },
    "securityRequirements": [{"schemes": {"code": {"list": ["read"]}}}],
}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


def paths(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from paths(value[key], (*path, key))


def changed(card, path, value=...):
    card = json.loads(json.dumps(card))
    parent = reduce(getitem, path[:-1], card)
    if value is ...:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return card


def sdk_accepts(card):
    with suppress(InvalidParamsError):
        validate_proto_required_fields(ParseDict(card, AgentCard(), ignore_unknown_fields=True))
        return True
    return False


def test_it_requires_the_fields_that_the_proto_requires():
    assert cards.problems(FULL) == []
    verdicts = {path: not cards.problems(changed(FULL, path)) for path in paths(FULL)}
    assert verdicts == {path: sdk_accepts(changed(FULL, path)) for path in paths(FULL)}
    assert set(verdicts.values()) == {True, False}


@pytest.mark.parametrize(
    ("path", "value", "field"),
    [
        (("name",), "", "name"),
        (("name",), None, "name"),
        (("capabilities",), [], "capabilities"),
        (("capabilities", "streaming"), "yes", "capabilities.streaming"),
        (("skills", 1, "tags"), [], "skills[1].tags"),
        (("supportedInterfaces",), [], "supportedInterfaces"),
        (("supportedInterfaces", 0, "url"), "/a2a", "supportedInterfaces[0].url"),
        (("supportedInterfaces", 0, "url"), "localhost:8080", "supportedInterfaces[0].url"),
        (("supportedInterfaces", 0, "url"), "http://host:port/", "supportedInterfaces[0].url"),
        (("supportedInterfaces", 1, "protocolBinding"), "REST", "supportedInterfaces[1].protocolBinding"),
        (("supportedInterfaces", 1, "protocolVersion"), "v1", "supportedInterfaces[1].protocolVersion"),
        (("securitySchemes", "key", "mtlsSecurityScheme"), {}, "securitySchemes.key"),
    ],
)
def test_a_problem_names_its_field(path, value, field):
    assert [problem.field for problem in cards.problems(changed(FULL, path, value))] == [field]


def test_a_grpc_target_and_the_keys_of_0_3_are_allowed():
    grpc = {"url": "agent.example:443", "protocolBinding": "GRPC", "protocolVersion": "1.0"}
    assert cards.problems(PLAIN | {"supportedInterfaces": [grpc], "url": URL, "provider": None}) == []


@pytest.mark.parametrize("card", [None, [], "card"])
def test_a_card_is_an_object(card):
    with pytest.raises(StackError, match="card: Should be an object"):
        cards.require_valid(card)


@given(st.sampled_from(list(paths(SIGNED))), JSON)
def test_no_change_to_a_signed_card_keeps_its_signature_or_crashes(path, value):
    card = changed(SIGNED, path, value)
    assert all(problem.field for problem in cards.problems(card))
    assert cards.signature_holds(card, KEYS) == (json.dumps(card) == json.dumps(SIGNED))


@given(st.sampled_from(list(paths(KEYS))), JSON)
def test_a_damaged_key_set_verifies_nothing(path, value):
    assert not cards.signature_holds(SIGNED, changed(KEYS, path, value))


def test_only_the_signing_key_verifies():
    assert cards.signature_holds(SIGNED, KEYS)
    assert not cards.signature_holds(SIGNED, cards.public_keys(cards.new_key("door-1")))
    assert not cards.signature_holds(PLAIN, KEYS)
    assert "d" not in KEYS["keys"][0]


def test_an_ed25519_key_signs():
    key = OKPAlgorithm.to_jwk(ed25519.Ed25519PrivateKey.generate(), as_dict=True) | {"kid": "ed"}
    assert cards.signature_holds(cards.sign(PLAIN, key), cards.public_keys(key))


def test_the_sdk_verifies_what_we_sign():
    verify = create_signature_verifier(lambda *_: jwt.PyJWK(KEYS["keys"][0]), ["ES256"])
    assert verify(ParseDict(SIGNED, AgentCard())) is None


def test_we_verify_what_the_sdk_signs_and_serves():
    signer = create_agent_card_signer(jwt.PyJWK(KEY), {"kid": "door-1", "alg": "ES256", "typ": "JOSE"})
    served = agent_card_to_dict(
        signer(ParseDict(changed(FULL, ["signatures"]) | {"capabilities": {}}, AgentCard()))
    )
    assert served["url"] == URL
    assert cards.signature_holds(served, KEYS)
    assert not cards.signature_holds(changed(served, ("supportedInterfaces", 0, "url"), f"{URL}b"), KEYS)


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        (KEY | {"kid": "Test-1"}, "test keys never sign"),
        (KEY | {"test": True}, "test keys never sign"),
        (KEYS["keys"][0], "private JWK"),
        ([], "private JWK"),
        (KEY | {"kty": "none"}, "cannot sign"),
        (changed(KEY, ["kty"]), "cannot sign"),
        (changed(KEY, ["y"]), "cannot sign"),
        (KEY | {"kty": "oct", "k": "c2VjcmV0"}, "HS256, not ES256"),
    ],
    ids=range(8),
)
def test_a_key_that_must_not_sign_is_refused_without_being_shown(key, cause):
    with pytest.raises(StackError, match=cause) as refusal:
        cards.sign(PLAIN, key)
    assert KEY["d"] not in str(refusal.value)
