"""`apiKey`: let in the callers who present one of the listed keys as a bearer token."""

import hashlib
from typing import Annotated, Any

from pydantic import Field

from stack.gateway.exchange import Exchange, Handler, ProxyError, Response, Runtime
from stack.gateway.policies.auth_mode import AuthSettings
from stack.gateway.schema import Section


class Key(Section):
    one_of = ("key", "key_hash")
    key: str | None = Field(None, repr=False)
    key_hash: Annotated[str, Field(pattern="^sha256:[0-9a-fA-F]{64}$")] | None = None
    metadata: dict[str, Any] | None = None


class ApiKeySettings(AuthSettings):
    unsupported = "location"
    keys: list[Key]


class ApiKey:
    def __init__(self, settings: ApiKeySettings, forward: Handler, runtime: Runtime) -> None:
        self._settings = settings
        self._forward = forward
        # Looked up by hash, so the time a guess takes says nothing about how close it came.
        self._metadata = {
            key.key_hash.lower() if key.key_hash else _hash(key.key or ""): key.metadata or {}
            for key in settings.keys
        }

    async def __call__(self, exchange: Exchange) -> Response:
        key = exchange.bearer_token
        metadata = self._metadata.get(_hash(key)) if key else None
        if metadata is not None:
            del exchange.headers["authorization"]  # The backend never sees the key.
            exchange.variables["apiKey"] = {**metadata, "key": "<redacted>"}
        elif self._settings.refuses(key):
            problem = "invalid credentials" if key else "no API Key found"
            raise ProxyError(401, "APIKeyAuth", f"api key authentication failure: {problem}")
        return await self._forward(exchange)


def _hash(key: str) -> str:
    return f"sha256:{hashlib.sha256(key.encode()).hexdigest()}"
