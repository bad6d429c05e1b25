"""Takes a token apart and checks its signature. Its claims are read only after that."""

import base64
import json
from collections.abc import Mapping
from contextlib import suppress

from pydantic import ConfigDict, ValidationError

from stack.gateway import typed_json
from stack.gateway.policies.jwks import ALGORITHMS, Jwk, KeyHints, PublicKey
from stack.support.json_input import Json, field_problems


class BadToken(Exception):
    pass


def invalid(kind: str) -> BadToken:
    return BadToken(f"the token is invalid or malformed: Error({kind})")


class _Header(KeyHints):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str]  # Any other field has to be text.

    alg: str
    typ: str | None = None
    cty: str | None = None
    jku: str | None = None
    jwk: Jwk | None = None  # Never used: anyone can put their own key here.
    crit: list[str] | None = None


def signed_claims(token: str, keys: Mapping[str, PublicKey]) -> Json:
    try:
        header = _header(token)
    except ValueError as error:
        raise BadToken(f"the token header is malformed: Error({error})") from None
    if header.kid is None:
        raise BadToken("the token header does not specify a `kid`")
    if (key := keys.get(header.kid)) is None:
        raise BadToken(f"token uses the unknown key {json.dumps(header.kid, ensure_ascii=False)}")
    # The key decides the algorithm. A token that could choose would choose one it can forge.
    if header.alg not in key.algorithms:
        raise invalid("InvalidAlgorithm")
    message, _, signature = token.rpartition(".")
    try:
        if not key.signed(message.encode(), _decode(signature), header.alg):
            raise invalid("InvalidSignature")
        return _object(message.rpartition(".")[2])
    except ValueError as error:
        raise invalid(str(error)) from None


def _header(token: str) -> _Header:
    if token.count(".") < 2:
        raise ValueError("InvalidToken")
    try:
        header = _Header.model_validate(_object(token.rsplit(".", 2)[0]))
    except ValidationError as error:
        raise _bad_json(field_problems(error)) from None
    if header.alg not in ALGORITHMS:  # This refuses `none`, which means unsigned.
        raise _bad_json(f"unknown variant `{header.alg}`")
    return header


def _decode(part: str) -> bytes:
    """Each value has one spelling, so nobody can make a second token out of a first."""
    with suppress(ValueError):
        content = base64.urlsafe_b64decode(f"{part}==")
        if base64.urlsafe_b64encode(content).decode().rstrip("=") == part:
            return content
    raise ValueError("Base64(InvalidEncoding)")


def _object(part: str) -> Json:
    content = _decode(part)
    try:
        value = typed_json.parse(content)
        json.dumps(value, allow_nan=False)  # This refuses a number such as 1e999.
    except ValueError as error:
        raise _bad_json(str(error)) from None
    if not isinstance(value, dict):
        raise _bad_json("expected an object")
    return value


def _bad_json(problem: str) -> ValueError:
    return ValueError(f"Json({json.dumps(problem)})")
