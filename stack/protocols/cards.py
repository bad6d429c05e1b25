"""Validate, sign and verify A2A agent cards, given as plain JSON values."""

from contextlib import suppress
from typing import Any, NamedTuple

import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm
from jwt.utils import base64url_encode
from pydantic import ValidationError

from stack.protocols.card_payloads import SIGNED_FORMS, canonical
from stack.protocols.card_schema import AgentCard
from stack.support.errors import StackError
from stack.support.json_input import Json

SIGNING_ALGORITHMS = ("ES256", "EdDSA")
PUBLIC_ALGORITHMS = [*SIGNING_ALGORITHMS, "ES256K", "ES384", "ES512"]
PUBLIC_ALGORITHMS += ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"]
_PUBLIC_MEMBERS = ("kty", "crv", "x", "y", "kid")
MAX_SIGNATURES = MAX_KEYS = 16
_MESSAGES = {
    "missing": "Is required",
    "too_short": "Should list at least one",
    "string_too_short": "Should not be empty",
    "model_type": "Should be an object",
}


class Problem(NamedTuple):
    field: str  # As the JSON spells it: `skills[0].tags`.
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"


def problems(card: object) -> list[Problem]:
    """Everything that keeps `card` from being an A2A v1.0.1 agent card."""
    try:
        AgentCard.model_validate(card)
    except ValidationError as error:
        return [
            Problem(
                "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in fault["loc"])[1:]
                or "card",
                _MESSAGES.get(fault["type"], fault["msg"].removeprefix("Value error, ")),
            )
            for fault in error.errors()
        ]
    return []


def require_valid(card: object) -> None:
    if found := problems(card):
        raise StackError(f"The agent card is not valid A2A v1.0.1. {'. '.join(map(str, found))}.")


def new_key(kid: str) -> Json:
    """A private ES256 key, as a JWK."""
    return {**ECAlgorithm.to_jwk(ec.generate_private_key(ec.SECP256R1()), as_dict=True), "kid": kid}


def public_keys(key: Json) -> Json:
    """The key set that verifies what `key` signs."""
    return {"keys": [{member: key[member] for member in _PUBLIC_MEMBERS if member in key}]}


def sign(card: Json, key: object) -> Json:
    """A copy of `card` with one more signature: a detached JWS over its canonical form."""
    if not (isinstance(key, dict) and isinstance(key.get("kid"), str) and key["kid"] and "d" in key):
        raise StackError("The signing key must be a private JWK: a JSON object with `kid` and `d`.")
    if key.get("test") or key["kid"].lower().startswith("test"):
        raise StackError(f"The key {key['kid']!r} is marked as a test key, and test keys never sign.")
    try:
        private = jwt.PyJWK(key)
        if private.algorithm_name not in SIGNING_ALGORITHMS:
            raise ValueError(f"it is for {private.algorithm_name}, not {' or '.join(SIGNING_ALGORITHMS)}")
        token = jwt.api_jws.encode(canonical(card), private, headers={"kid": key["kid"], "typ": "JOSE"})
    except (jwt.PyJWTError, ValueError, TypeError) as error:
        cause = str(error).replace(str(key), "the key")  # PyJWT quotes the whole key in some errors.
        raise StackError(f"The key {key['kid']!r} cannot sign this card: {cause}.") from None
    protected, _, signature = token.split(".")
    return card | {
        "signatures": [*card.get("signatures", []), {"protected": protected, "signature": signature}]
    }


def signature_holds(card: Json, key_set: Json) -> bool:
    """Whether any signature on `card` was made over this content by a key of `key_set`, a JWKS."""
    signatures, keys = card.get("signatures"), key_set.get("keys")
    if not (isinstance(signatures, list) and isinstance(keys, list)):
        return False
    for form in SIGNED_FORMS:
        with suppress(ValueError, RecursionError):  # A card with no canonical form has no valid signature.
            payload = base64url_encode(form(card)).decode()
            pairs = ((each, key) for each in signatures[:MAX_SIGNATURES] for key in keys[:MAX_KEYS])
            if any(_verifies(signature, payload, key) for signature, key in pairs):
                return True
    return False


def _verifies(signature: Any, payload: str, key: Any) -> bool:
    try:
        token = f"{signature['protected']}.{payload}.{signature['signature']}"
        header = jwt.get_unverified_header(token)
        if header["kid"] != key["kid"]:
            return False
        jwt.api_jws.decode(token, jwt.PyJWK(key, header["alg"]), PUBLIC_ALGORITHMS)
    except (jwt.PyJWTError, LookupError, TypeError, ValueError, NotImplementedError):
        return False
    return True
