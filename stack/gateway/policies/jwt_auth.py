"""`jwtAuth`: accept a caller's token only if the issuer signed it, for us, and it has not expired."""

from functools import lru_cache
from typing import Any

from stack.gateway.exchange import Exchange, Handler, ProxyError, Response, Runtime
from stack.gateway.policies.auth_mode import AuthSettings
from stack.gateway.policies.jwks import Jwks
from stack.gateway.policies.jwt_token import BadToken, invalid, signed_claims
from stack.gateway.schema import Section
from stack.support.json_input import Json

LEEWAY_S = 60
REGISTERED_CLAIMS = ("exp", "nbf", "aud", "iss", "sub")


class ValidationOptions(Section):
    required_claims: list[str] = ["exp"]


class JwtSettings(AuthSettings):
    unsupported = "location providers"
    issuer: str
    audiences: list[str] | None = None
    jwks: Jwks
    jwt_validation_options: ValidationOptions = ValidationOptions()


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
            claims, standard = self._claims(token)
        except BadToken as problem:
            if self._settings.refuses(token):
                raise ProxyError(401, "JwtAuth", f"authentication failure: {problem}") from None
        else:
            del exchange.headers["authorization"]  # The backend never sees the token.
            exchange.variables["jwt"] = claims
            exchange.log["jwt.sub"] = standard.get("sub")
        return await self._forward(exchange)

    def _claims(self, token: str | None) -> tuple[Json, Json]:
        if token is None:
            raise BadToken("no bearer token found")
        claims, standard = self._verified(token)
        settings = self._settings
        # A claim that is absent passes these checks. `requiredClaims` is what demands it.
        if "exp" in standard and standard["exp"] < int(self._clock.now()) - LEEWAY_S:
            raise invalid("ExpiredSignature")
        if "iss" in standard and settings.issuer not in standard["iss"]:
            raise invalid("InvalidIssuer")
        if (
            "aud" in standard
            and settings.audiences is not None
            and standard["aud"].isdisjoint(settings.audiences)
        ):
            raise invalid("InvalidAudience")
        return claims, standard  # agentgateway v1.4.1 does not compare `nbf` with the time.

    def _verify(self, token: str) -> tuple[Json, Json]:
        """All the claims, and the standard ones that have their standard type."""
        claims = signed_claims(token, self._settings.jwks.keys)
        read = {name: _standard_value(name, claims.get(name)) for name in REGISTERED_CLAIMS}
        standard = {name: value for name, value in read.items() if value is not None}
        for name in self._settings.jwt_validation_options.required_claims:
            if name in REGISTERED_CLAIMS and name not in standard:
                raise invalid(f'MissingRequiredClaim("{name}")')
        if "exp" in claims and "exp" not in standard:
            raise invalid('InvalidClaimFormat("exp")')
        return claims, standard


def _standard_value(name: str, value: Any) -> Any:
    """None for a value of the wrong type. So `aud: 7` counts as no audience, and not as a wrong one."""
    if name in ("iss", "aud"):
        names = value if isinstance(value, list) else [value]
        return set(names) if all(isinstance(one, str) for one in names) else None
    if isinstance(value, list | dict) and (value or name == "sub"):
        raise invalid(f'Json("`{name}` should be one value")')
    if name == "sub":
        return value if isinstance(value, str) else None
    return round(value) if type(value) in (int, float) and 0 <= value < 2**64 else None
