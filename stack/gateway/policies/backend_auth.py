"""`backendAuth`: the gateway shows the backend a key of its own, which callers never hold."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidatorFunctionWrapHandler, field_validator

from stack.gateway.exchange import Exchange, Handler, Response, Runtime
from stack.gateway.policies.header_modifiers import ChangeableHeader
from stack.gateway.schema import HEADER_VALUE, File, HeaderValue, Section, read_file


class KeyFile(Section):
    file: File


def _secret(value: object) -> str:
    if isinstance(value, dict):
        value = read_file(KeyFile.model_validate(value).file)
    if not isinstance(value, str) or not HEADER_VALUE.fullmatch(value.strip()):
        raise ValueError("should be one line of text, or `file:` and the path of a file that holds one")
    return value.strip()


class Header(Section):
    name: ChangeableHeader
    prefix: HeaderValue | None = None


class Location(Section):
    unsupported = "queryParameter cookie expression"
    header: Header


class Key(Section):
    value: Annotated[str, BeforeValidator(_secret)] = Field(repr=False)
    location: Location = Location(header=Header(name="authorization", prefix="Bearer "))


class BackendAuthSettings(Section):
    unsupported = "passthrough gcp aws azure copilot oauthTokenExchange crossAppAccess credentials"
    key: Key

    @field_validator("key", mode="wrap")
    @classmethod
    def _value_alone(cls, key: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        is_whole = isinstance(key, dict) and "file" not in key
        return validate(key if is_whole else {"value": _secret(key)})


class BackendAuth:
    def __init__(self, settings: BackendAuthSettings, forward: Handler, runtime: Runtime) -> None:
        header = settings.key.location.header
        self._name, self._value = header.name, (header.prefix or "") + settings.key.value
        self._forward = forward

    async def __call__(self, exchange: Exchange) -> Response:
        exchange.headers[self._name] = self._value  # Every caller who comes this far gets the key's rights.
        return await self._forward(exchange)
