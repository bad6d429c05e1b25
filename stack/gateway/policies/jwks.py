"""`jwtAuth.jwks`: the issuer's public keys, from a file or written out as JSON."""

from typing import Any, Self

import jwt
from pydantic import ModelWrapValidatorHandler, PrivateAttr, model_validator

from stack.gateway.schema import File, Section, read_file
from stack.support.json_input import dig, objects, parse_json


class Jwks(Section):
    unsupported = "url"
    file: File
    _keys: dict[str, jwt.PyJWK] = PrivateAttr()

    @property
    def keys(self) -> dict[str, jwt.PyJWK]:
        return self._keys

    @model_validator(mode="wrap")
    @classmethod
    def _read(cls, value: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        jwks = cls.model_construct(file=None) if isinstance(value, str) else validate(value)
        jwks._keys = _parse(value if isinstance(value, str) else read_file(jwks.file))
        return jwks


def _parse(text: str) -> dict[str, jwt.PyJWK]:
    try:
        listed = objects(dig(parse_json(text.encode()), "keys"))
        keys = [jwt.PyJWK(key) for key in listed]
    except (ValueError, TypeError, KeyError, jwt.PyJWTError):
        keys = []
    if not keys:
        raise ValueError('should be a JSON Web Key Set, {"keys": [...]}, or `file:` and the path of one')
    if not all(isinstance(key.key_id, str) and key.key_type in ("RSA", "EC", "OKP") for key in keys):
        raise ValueError("should hold RSA, EC or Ed25519 keys, each with a `kid`")
    if any("d" in key for key in listed):
        raise ValueError("holds a private key; give only the public half")
    return {str(key.key_id): key for key in keys}
