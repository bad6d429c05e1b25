"""`jwtAuth`: accept a caller's token only if the issuer signed it, for us, and it has not expired."""

import json
from functools import lru_cache
from typing import Any

import jwt

from stack.gateway.exchange import Exchange, Handler, ProxyError, Response, Runtime
from stack.gateway.policies.auth_mode import AuthSettings
from stack.gateway.policies.jwks import Jwks
from stack.gateway.schema import Section
from stack.support.json_input import parse_json

LEEWAY_S = 60
_RSA = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512")
_ALGORITHMS = (*_RSA, "ES256", "ES384", "EdDSA", "HS256", "HS384", "HS512")
_ENFORCEABLE_CLAIMS = ("exp", "nbf", "aud", "iss", "sub")


class ValidationOptions(Section):
    required_claims: list[str] = ["exp"]


class JwtSettings(AuthSettings):
    unsupported = "location providers"
    issuer: str
    audiences: list[str] | None = None
    jwks: Jwks
    jwt_validation_options: ValidationOptions = ValidationOptions()


class _BadToken(Exception):
    pass


def _invalid(kind: str) -> _BadToken:
    return _BadToken(f"the token is invalid or malformed: Error({kind})")


class JwtAuth:
    def __init__(self, settings: JwtSettings, forward: Handler, runtime: Runtime) -> None:
        self._settings = settings
        self._forward = forward
        self._clock = runtime.clock
        # A signature that was good stays good, and checking it is the costly part. Time is not cached.
        self._verified = lru_cache(maxsize=1024)(self._verify)

    async def __call__(self, exchange: Exchange) -> Response:
        token = exchange.bearer_token
        try:
            claims = self._claims(token)
        except _BadToken as problem:
            if self._settings.refuses(token):
                raise ProxyError(401, "JwtAuth", f"authentication failure: {problem}") from None
        else:
            del exchange.headers["authorization"]  # The backend never sees the token.
            exchange.variables["jwt"] = claims
            exchange.log["jwt.sub"] = claims.get("sub")
        return await self._forward(exchange)

    def _claims(self, token: str | None) -> dict[str, Any]:
        if token is None:
            raise _BadToken("no bearer token found")
        claims, now = self._verified(token), self._clock.now()
        if claims.get("exp", now) < now - LEEWAY_S:
            raise _invalid("ExpiredSignature")
        if claims.get("nbf", now) > now + LEEWAY_S:
            raise _invalid("ImmatureSignature")
        return claims

    def _verify(self, token: str) -> dict[str, Any]:
        settings, claims = self._settings, self._signed_claims(token)
        for name in settings.jwt_validation_options.required_claims:
            if name in _ENFORCEABLE_CLAIMS and claims.get(name) is None:
                raise _invalid(f'MissingRequiredClaim("{name}")')
        for name in ("exp", "nbf"):
            if type(claims.get(name, 0)) not in (int, float):
                raise _invalid(f'InvalidClaimFormat("{name}")')
        # A claim that is absent passes these two checks. `requiredClaims` is what demands it.
        if "iss" in claims and not _names_one_of(claims["iss"], [settings.issuer]):
            raise _invalid("InvalidIssuer")
        if (
            "aud" in claims
            and settings.audiences is not None
            and not _names_one_of(claims["aud"], settings.audiences)
        ):
            raise _invalid("InvalidAudience")
        return claims

    def _signed_claims(self, token: str) -> dict[str, Any]:
        try:
            header = jwt.get_unverified_header(token)
        except (jwt.PyJWTError, RecursionError):
            raise _BadToken("the token header is malformed: Error(InvalidToken)") from None
        if header.get("alg") not in _ALGORITHMS:  # This refuses `none`, which means unsigned.
            raise _BadToken("the token header is malformed: Error(InvalidAlgorithmName)")
        if "kid" not in header:
            raise _BadToken("the token header does not specify a `kid`")
        if (key := self._settings.jwks.keys.get(header["kid"])) is None:
            raise _BadToken(f"token uses the unknown key {json.dumps(header['kid'])}")
        # The key decides the algorithm. A token that could choose would choose one it can forge.
        if header["alg"] not in (_RSA if key.key_type == "RSA" else (key.algorithm_name,)):
            raise _invalid("InvalidAlgorithm")
        try:
            claims = parse_json(jwt.PyJWS().decode(token, jwt.Key.load(key.key, header["alg"])))
        except jwt.PyJWTError:
            raise _invalid("InvalidSignature") from None
        except ValueError:
            claims = None
        if not isinstance(claims, dict):
            raise _invalid("InvalidToken")
        return claims


def _names_one_of(claim: Any, wanted: list[str]) -> bool:
    return any(name in wanted for name in (claim if isinstance(claim, list) else [claim]))
