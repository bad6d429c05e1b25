import copy
import subprocess
import sys
import time
from decimal import Decimal

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from metamynd_client import MetaMyndClient

from stack.guard import EXTENSION, Signer, gate
from stack.guard.bundle import sign_bundle
from stack.guard.envelope import context_bytes, payload_bytes, request_bytes
from stack.guard.keys import SigningKey, signed_by
from stack.guard.request import authenticate
from stack.guard.verdict import Blocked
from tests.stack.guard.support import SKILL, edited, policy

NOW = 1767225600  # 2026-01-01T00:00:00Z
AUDIENCE = SigningKey(b"r" * 32).did
ISSUER = SigningKey(b"i" * 32)
CALLER = Signer(bytes(range(32)), clock=lambda: NOW)
OTHER = Signer(b"o" * 32, clock=lambda: NOW)

# Signed by metamynd-client 0.24.2, with CALLER's throwaway seed, over the parts [{"text": "hi"}].
VECTOR_FIELDS = {
    "action": SKILL,
    "amount": 150.0,
    "currency": "USD",
    "merchant": "acme|eu",
    "nonce": "0123456789abcdef",
    "issuedAt": "2026-01-01T00:00:00Z",
    "itinerary": {"riskLevel": "low"},
}
VECTOR = VECTOR_FIELDS | {
    "agentDid": "did:key:z6MkehRgf7yJbgaGfYsdoAsKdBPE3dj2CYhowQdcjqSJgvVd",
    "payloadDigest": "sha256:23f50d659cb073f1a76c3b0fe5f026ea7de5b7d1134944c68591e2f981566f7b",
    "signature": "1befd1adb873f76f3b72643cb5027feab96ead95db6d75c8d28279a5f0e67c62"
    "5c15165e93a27b4cc4953d4f224e9987d65da62182713a9f35b5ccc493dc1c00",
    "payloadSignature": "963de8d12c52b42a79fc7b2b030cb6b41da88a3383c7b3c30c3856f1071a925f"
    "aa47ea19a3534249527ee45924d9f64bf5c5078646bdfc6ff94932a8e7c9a30b",
    "envelopeSignature": "2c2133ca82456b4a430594d933abaef266ee3395fe66648f4fa24eb5928d2f77"
    "83217be30d353cb6bbbcb4817070b8d64146384b2c493bbaa994fd4a6a0eed0f",
}

texts = st.text(st.sampled_from('ab|\\"é\n😀'), max_size=6)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)


def message_of(envelope, parts=({"text": "hi"},)):
    return {"parts": list(parts), "metadata": {EXTENSION: envelope}}


def order(**terms):
    return CALLER.message(SKILL, "hi", **{"audience": AUDIENCE, "amount": 150, "merchant": "acme"} | terms)


def refusal(message, now=NOW):
    with pytest.raises(Blocked) as refused:
        authenticate(message, skill=SKILL, audience=AUDIENCE, now=now)
    return refused.value.verdict.code


@pytest.mark.parametrize(
    ("name", "covered"),
    [("signature", request_bytes), ("envelopeSignature", context_bytes), ("payloadSignature", payload_bytes)],
)
def test_the_vectors_signatures_verify(name, covered):
    assert signed_by(VECTOR["agentDid"], covered(VECTOR), VECTOR[name])
    assert not signed_by(VECTOR["agentDid"], covered(VECTOR | {"nonce": "fedcba9876543210"}), VECTOR[name])


def test_our_signer_reproduces_the_vector():
    assert CALLER.envelope(VECTOR_FIELDS, [{"text": "hi"}]) == VECTOR


def test_the_vector_names_no_receiver_so_it_is_refused():
    assert refusal(message_of(VECTOR)) == "AUDIENCE_REQUIRED"


@given(
    amount=st.floats(0, 1e22) | st.sampled_from([0.00005, 1e-7, 1e21, 150]),
    merchant=texts,
    resource=texts,
    jurisdiction=st.sampled_from([None, "SG"]),
    note=texts,
)
def test_what_metamynd_client_signs_is_authentic(amount, merchant, resource, jurisdiction, note):

    parts = [{"text": note}, {"data": {note: amount}}]
    envelope = MetaMyndClient("unused", CALLER.did, bytes(range(32)).hex()).sign_request(
        SKILL,
        amount,
        merchant=merchant,
        resource=resource,
        jurisdiction=jurisdiction,
        context={"audience": AUDIENCE, "note": note},
        payload=parts,
    )
    request = authenticate(message_of(envelope.body, parts), skill=SKILL, audience=AUDIENCE, now=time.time())
    assert (request.amount, request.merchant, request.resource) == (Decimal(str(amount)), merchant, resource)


def full_message():
    chain = OTHER.hand_off(CALLER.did, SKILL, audience=AUDIENCE, budget=500, merchants=["acme"])
    fields = VECTOR_FIELDS | {
        "merchant": "acme",
        "resource": "disks",
        "jurisdiction": "SG",
        "trace": {"id": "t-1"},
        "materiality": "minor",
        "itinerary": {"audience": AUDIENCE, "riskLevel": "low", "handoff": chain},
    }
    parts = [{"text": "hi"}, {"data": {"count": 2}}]
    return message_of(CALLER.envelope(fields, parts), parts)


def paths(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield (*path, key)
        yield from paths(child, (*path, key))


FULL = full_message()
PATHS = list(paths(FULL))
ANYTHING_GOES = {agent.did: sign_bundle(policy(), agent.did, ISSUER, NOW) for agent in (CALLER, OTHER)}


def near_misses(value):
    if isinstance(value, str):
        last = "0" if value[-1] != "0" else "1"
        return [value + " ", value[:-1] + last, value.swapcase(), OTHER.did, "2026-01-01T00:00:01Z"]
    return [value + 0.01, -value, str(value), 0] if isinstance(value, int | float) else [[], {}]


def assert_not_allowed(path, change):
    message = parent = copy.deepcopy(FULL)
    for key in path[:-1]:
        parent = parent[key]
    change(parent, path[-1])
    assert message == FULL or not gate(message, ANYTHING_GOES, issuer=ISSUER.did, now=NOW), (path, message)


def test_no_signed_field_can_be_dropped_or_nudged():
    assert gate(FULL, ANYTHING_GOES, issuer=ISSUER.did, now=NOW).allowed
    for path in PATHS:
        original = FULL
        for key in path:
            original = original[key]
        assert_not_allowed(path, lambda parent, key: parent.pop(key))
        for value in near_misses(original):
            assert_not_allowed(path, lambda parent, key, value=value: parent.__setitem__(key, value))


@given(value=json_values)
def test_changing_any_signed_field_never_yields_an_allow(value):
    for path in PATHS:
        assert_not_allowed(path, lambda parent, key: parent.__setitem__(key, value))


@given(texts, texts, texts, texts)
def test_text_cannot_move_between_fields(merchant, resource, other_merchant, other_resource):
    assume((merchant, resource) != (other_merchant, other_resource))
    assert request_bytes(VECTOR | {"merchant": merchant, "resource": resource}) != request_bytes(
        VECTOR | {"merchant": other_merchant, "resource": other_resource}
    )


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"amount": 15}, "SIGNATURE_INVALID"),
        ({"action": "check-stock"}, "SIGNATURE_INVALID"),
        ({"signature": "zz"}, "SIGNATURE_INVALID"),
        ({"itinerary": {"audience": AUDIENCE, "riskLevel": "low"}}, "CONTEXT_SIGNATURE_INVALID"),
        ({"envelopeSignature": None}, "CONTEXT_SIGNATURE_REQUIRED"),
        ({"payloadSignature": None}, "PAYLOAD_BINDING_REQUIRED"),
        ({"payloadDigest": "sha256:00"}, "PAYLOAD_BINDING_INVALID"),
        ({"nonce": "short"}, "MALFORMED_REQUEST"),
        ({"amount": True}, "MALFORMED_REQUEST"),
        ({"amount": "150"}, "MALFORMED_REQUEST"),
        ({"amount": float("inf")}, "MALFORMED_REQUEST"),
        ({"merchant": "\ud800"}, "MALFORMED_REQUEST"),
        ({"agentDid": "did:web:example.test"}, "MALFORMED_REQUEST"),
        ({"issuedAt": "2026-01-01T00:00:00"}, "MALFORMED_REQUEST"),
        ({"issuedAt": "2026-13-01T00:00:00Z"}, "MALFORMED_REQUEST"),
        ({"authorizationId": "../bundle"}, "MALFORMED_REQUEST"),
    ],
)
def test_each_fault_has_its_code(fields, code):
    assert refusal(edited(order(), **fields)) == code


def test_an_envelope_holds_for_one_skill_one_receiver_and_one_payload():
    assert refusal(CALLER.message("check-stock", "hi", audience=AUDIENCE)) == "SIGNATURE_INVALID"
    assert refusal(order(audience=OTHER.did)) == "AUDIENCE_MISMATCH"
    assert refusal(order() | {"parts": [{"text": "bye"}]}) == "PAYLOAD_NOT_BOUND"


@pytest.mark.parametrize(("fresh", "stale"), [(300, 301), (-30, -31)])
def test_freshness_is_bounded_on_both_sides(fresh, stale):
    assert authenticate(order(), skill=SKILL, audience=AUDIENCE, now=NOW + fresh).amount == 150
    assert refusal(order(), now=NOW + stale) == "REQUEST_EXPIRED"


@pytest.mark.parametrize("amount", [Decimal("0.10000000000000000001"), 2**53 + 1, float("nan"), float("inf")])
def test_the_signer_never_rounds_an_amount(amount):
    with pytest.raises(ValueError, match="cannot carry"):
        order(amount=amount)


def test_the_library_imports_no_server():
    servers = "{'a2a', 'starlette', 'uvicorn', 'aiohttp'}"
    code = f"import sys, stack.guard; print(*{servers} & set(sys.modules), end='')"
    assert subprocess.check_output([sys.executable, "-c", code]) == b""
