import json
from contextlib import suppress
from functools import reduce
from operator import getitem

import jwt
import pytest
import rfc8785
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.types import AgentCard
from a2a.utils.errors import InvalidParamsError
from a2a.utils.proto_utils import validate_proto_required_fields
from a2a.utils.signing import create_agent_card_signer, create_signature_verifier
from cryptography.hazmat.primitives.asymmetric import ed25519
from google.api.field_behavior_pb2 import REQUIRED, field_behavior
from google.protobuf.json_format import MessageToDict, ParseDict
from hypothesis import given
from hypothesis import strategies as st
from jwt.algorithms import OKPAlgorithm

from stack.door.card import build_card
from stack.protocols import cards
from stack.protocols.card_payloads import canonical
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


def signed_over(payload, card):
    token = jwt.api_jws.encode(payload, jwt.PyJWK(KEY), headers={"kid": "door-1"})
    return card | {"signatures": [dict(zip(("protected", "signature"), token.split(".")[::2], strict=True))]}


def test_the_canonical_form_is_that_of_the_specifications_example():
    capabilities = {"streaming": False, "pushNotifications": False, "extensions": []}
    card = {"name": "Example Agent", "description": "", "capabilities": capabilities, "skills": []}
    assert canonical(card) == (
        b'{"capabilities":{"pushNotifications":false,"streaming":false},'
        b'"description":"","name":"Example Agent","skills":[]}'
    )


def every_field_empty(descriptor):
    """A message with each field that is not required set to its default, at every depth."""
    body = {}
    for field in descriptor.fields:
        inner = field.message_type
        if inner and inner.GetOptions().map_entry:
            values = inner.fields_by_name["value"].message_type
            body[field.json_name] = {"k": every_field_empty(values)} if values else {}
        elif inner:
            value = {} if inner.name == "Struct" else every_field_empty(inner)
            body[field.json_name] = [value] if field.is_repeated else value
        else:
            body[field.json_name] = [] if field.is_repeated else field.default_value
    return body


def as_protobuf_writes(body, descriptor):
    """Section 8.4.1 from the proto's own definitions, with no use of our schema."""
    kept = {}
    for field in descriptor.fields:
        value, inner = body[field.json_name], field.message_type
        if inner and inner.GetOptions().map_entry:
            value = {
                k: as_protobuf_writes(v, inner.fields_by_name["value"].message_type) for k, v in value.items()
            }
        elif inner and field.is_repeated:
            value = [as_protobuf_writes(each, inner) for each in value]
        elif inner and inner.name != "Struct":
            value = as_protobuf_writes(value, inner)
        if value or field.has_presence or REQUIRED in field.GetOptions().Extensions[field_behavior]:
            kept[field.json_name] = value
    return kept


def test_each_field_of_the_proto_keeps_or_loses_its_default_as_section_8_4_1_says():
    card = every_field_empty(AgentCard.DESCRIPTOR)
    wanted = changed(as_protobuf_writes(card, AgentCard.DESCRIPTOR), ["signatures"])
    assert json.loads(canonical(card)) == wanted != changed(card, ["signatures"])


@pytest.mark.parametrize(
    "defaults",
    [{"capabilities": {"extensions": []}}, {"securityRequirements": [{"schemes": {"key": {"list": []}}}]}],
)
def test_a_card_that_holds_defaults_is_signed_and_verified_without_them(defaults):
    card = PLAIN | defaults
    payload = rfc8785.dumps(MessageToDict(ParseDict(card, AgentCard())))
    (ours,) = cards.sign(card, KEY)["signatures"]
    token = f"{ours['protected']}.{jwt.utils.base64url_encode(payload).decode()}.{ours['signature']}"
    assert jwt.api_jws.decode(token, jwt.PyJWK(KEYS["keys"][0])) == payload
    assert cards.signature_holds(signed_over(payload, card), KEYS)
    assert cards.signature_holds(signed_over(payload, card | {"url": URL}), KEYS)
    assert cards.signature_holds(
        signed_over(rfc8785.dumps(card), card), KEYS
    )  # A signer that removes nothing.
    assert not cards.signature_holds(
        signed_over(payload, card | {"securityRequirements": [], "iconUrl": URL}), KEYS
    )


def test_our_signature_covers_the_url_of_0_3_and_a_requirement_with_no_scopes():
    signed = cards.sign(PLAIN | {"url": URL, "securityRequirements": [{"schemes": {"key": {}}}]}, KEY)
    assert cards.signature_holds(signed, KEYS)
    assert not cards.signature_holds(signed | {"url": f"{URL}b"}, KEYS)
    assert not cards.signature_holds(signed | {"securityRequirements": [{}]}, KEYS)


def test_we_verify_what_the_sdk_of_0_3_signs():
    payload = (
        b'{"defaultInputModes":["text"],"defaultOutputModes":["text"],"description":"d",'
        b'"name":"Caf\\u00e9","url":"https://agent.example/","version":"1"}'
    )
    defaults = {"capabilities": {}, "skills": [], "preferredTransport": "JSONRPC", "protocolVersion": "0.3.0"}
    card = signed_over(payload, json.loads(payload) | defaults)
    assert cards.signature_holds(card, KEYS)
    assert not cards.signature_holds(card | {"url": f"{URL}b"}, KEYS)
    assert not cards.signature_holds(card | {"supportedInterfaces": PLAIN["supportedInterfaces"]}, KEYS)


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
