"""`jwtAuth.jwks`: the issuer's public keys, from a file or written out as JSON."""

from typing import Annotated, Any, Literal, NamedTuple, Self

import jwt
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    PrivateAttr,
    ValidationError,
    model_validator,
)

from stack.gateway.schema import File, Section, read_file
from stack.support.json_input import field_problems

_FAMILIES = {
    "RSA": ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"),
    "EC": ("ES256", "ES384"),
    "OKP": ("EdDSA",),
    "oct": ("HS256", "HS384", "HS512"),  # A token may name these, but no key here allows them.
}
ALGORITHMS = tuple(name for family in _FAMILIES.values() for name in family)
RSA_BITS = range(2048, 8193)
_Number = Annotated[str, Field(pattern="^[A-Za-z0-9_-]+$")]


class KeyHints(BaseModel):
    """What both a key and a token's header may say about the key."""

    model_config = ConfigDict(strict=True)

    kid: str | None = None
    x5u: str | None = None
    x5c: list[str] | None = None
    x5t: str | None = None
    x5t_s256: str | None = Field(None, alias="x5t#S256")


class Jwk(KeyHints):
    kty: Literal["RSA", "EC", "OKP"]
    alg: str | None = None
    use: str | None = None
    key_ops: list[str] | None = None
    crv: Literal["P-256", "P-384", "P-521", "Ed25519"] | None = None
    n: _Number | None = None
    e: _Number | None = None
    x: _Number | None = None
    y: _Number | None = None
    d: Any = None


class _KeySet(BaseModel):
    keys: list[Jwk] = Field(min_length=1)


class PublicKey(NamedTuple):
    key: Any
    algorithms: tuple[str, ...]

    def signed(self, message: bytes, signature: bytes, algorithm: str) -> bool:
        try:
            key = jwt.Key.load(self.key, algorithm)
        except jwt.InvalidKeyError:  # The algorithm is for another curve.
            return False
        return key.Algorithm.verify(message, key.prepared, signature)


class Jwks(Section):
    unsupported = "url"
    file: File
    _keys: dict[str, PublicKey] = PrivateAttr()

    @property
    def keys(self) -> dict[str, PublicKey]:
        return self._keys

    @model_validator(mode="wrap")
    @classmethod
    def _read(cls, value: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        jwks = cls.model_construct(file=None) if isinstance(value, str) else validate(value)
        jwks._keys = _parse(value if isinstance(value, str) else read_file(jwks.file))
        return jwks


def _parse(text: str) -> dict[str, PublicKey]:
    try:
        listed = _KeySet.model_validate_json(text).keys
    except ValidationError as invalid:
        expected = (
            'a JSON Web Key Set of RSA, EC or Ed25519 keys, {"keys": [...]}, or `file:` and the path of one'
        )
        raise ValueError(f"should be {expected} ({field_problems(invalid)})") from None
    if any(jwk.kid is None for jwk in listed):
        raise ValueError("should hold RSA, EC or Ed25519 keys, each with a `kid`")
    return {str(jwk.kid): _public_key(jwk) for jwk in listed}


def _public_key(jwk: Jwk) -> PublicKey:
    if jwk.d is not None:
        raise ValueError("holds a private key; give only the public half")
    family = _FAMILIES[jwk.kty]
    try:
        key = jwt.PyJWK(jwk.model_dump(exclude_none=True, exclude={"alg"})).key
    except (ValueError, jwt.PyJWTError):
        raise ValueError(f"the key `{jwk.kid}` is not a whole {jwk.kty} key") from None
    if jwk.kty == "RSA" and key.key_size not in RSA_BITS:
        raise ValueError(f"the key `{jwk.kid}` should have {RSA_BITS[0]} to {RSA_BITS[-1]} bits")
    if jwk.alg in ALGORITHMS and jwk.alg not in family:
        raise ValueError(f"the key `{jwk.kid}` is of type {jwk.kty}, so its `alg` cannot be {jwk.alg}")
    return PublicKey(key, (jwk.alg,) if jwk.alg in family else family)
