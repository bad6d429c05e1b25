"""The agent card of A2A v1.0.1 as pydantic models: the proto's fields, and which of them are required.

Section 5.7 of the specification counts an empty string or list as missing. Unknown keys are allowed,
since a card that also serves 0.3 clients carries that version's.

Signatures depend on the defaults here. A field whose default is None keeps even an empty value: it is
a message, or the proto marks it `optional`.
"""

import re
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    AnyUrl,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic.alias_generators import to_camel

T = TypeVar("T")
NonEmpty = Annotated[T, Field(min_length=1)]
BINDINGS = ("JSONRPC", "GRPC", "HTTP+JSON")
_HOST_AND_PORT = r"(dns:///)?([\w.-]+|\[[\da-fA-F:.]+\]):\d+"
_MEANT_AS_CORE = ("jsonrpc", "grpc", "httpjson", "http", "rest")


def _url(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z][\w+.-]*://[^\s/]\S*", text):
        raise ValueError("Should be an absolute URL, such as https://agent.example/")
    try:
        AnyUrl(text)
    except ValidationError as error:
        raise ValueError(error.errors()[0]["msg"]) from None
    return text


def _binding(text: str) -> str:
    """A custom binding may have any name (section 5.8). No client would find a misspelt core binding."""
    if text not in BINDINGS and re.sub(r"[\W_]", "", text.lower()) in ("", *_MEANT_AS_CORE):
        raise ValueError(f"Should be one of {', '.join(BINDINGS)}, or the URI of a custom binding")
    return text


def _version(text: str) -> str:
    if not re.fullmatch(r"\d+\.\d+(\.\d+)?", text):
        raise ValueError("Should be an A2A version, such as 1.0")
    return text


Url = Annotated[str, AfterValidator(_url)]


class _Message(BaseModel):
    model_config = ConfigDict(strict=True, alias_generator=to_camel)

    @model_validator(mode="before")
    @classmethod
    def _null_is_unset(cls, data: Any) -> Any:
        return (
            {key: value for key, value in data.items() if value is not None}
            if isinstance(data, dict)
            else data
        )


class _OneOf(_Message):
    @model_validator(mode="after")
    def _only_one(self) -> Self:
        if len(self.model_fields_set) > 1:
            raise ValueError(
                f"Should have only one of {', '.join(sorted(map(to_camel, self.model_fields_set)))}"
            )
        return self


class AgentInterface(_Message):
    protocol_binding: Annotated[str, AfterValidator(_binding)]
    protocol_version: Annotated[str, AfterValidator(_version)]
    url: str
    tenant: str = ""

    @field_validator("url")
    @classmethod
    def _is_address(cls, url: str, info: ValidationInfo) -> str:
        needs_url = info.data.get("protocol_binding") in ("JSONRPC", "HTTP+JSON")
        return url if not needs_url and re.fullmatch(_HOST_AND_PORT, url) else _url(url)


class AgentProvider(_Message):
    url: Url
    organization: NonEmpty[str]


class Extension(_Message):
    uri: str = ""
    description: str = ""
    required: bool = False
    params: dict[str, Any] | None = None


class Capabilities(_Message):
    streaming: bool | None = None
    push_notifications: bool | None = None
    extended_agent_card: bool | None = None
    extensions: list[Extension] = Field(default_factory=list)


class _Scheme(_Message):
    description: str = ""


class ApiKeyScheme(_Scheme):
    location: NonEmpty[str]
    name: NonEmpty[str]


class HttpAuth(_Scheme):
    scheme: NonEmpty[str]
    bearer_format: str = ""


class TokenFlow(_Message):
    token_url: Url
    scopes: NonEmpty[dict[str, str]]
    refresh_url: str = ""


class CodeFlow(TokenFlow):
    authorization_url: Url
    pkce_required: bool = False


class DeviceFlow(TokenFlow):
    device_authorization_url: Url


class DeprecatedFlow(_Message):
    authorization_url: str = ""
    token_url: str = ""
    refresh_url: str = ""
    scopes: dict[str, str] = Field(default_factory=dict)


class Flows(_OneOf):
    authorization_code: CodeFlow | None = None
    client_credentials: TokenFlow | None = None
    device_code: DeviceFlow | None = None
    implicit: DeprecatedFlow | None = None
    password: DeprecatedFlow | None = None


class OAuth2(_Scheme):
    flows: Flows
    oauth2_metadata_url: str = ""


class OpenIdConnect(_Scheme):
    open_id_connect_url: Url


class SecurityScheme(_OneOf):
    api_key_security_scheme: ApiKeyScheme | None = None
    http_auth_security_scheme: HttpAuth | None = None
    oauth2_security_scheme: OAuth2 | None = None
    open_id_connect_security_scheme: OpenIdConnect | None = None
    mtls_security_scheme: _Scheme | None = None


class Scopes(_Message):
    names: list[str] = Field(default_factory=list, alias="list")


class Requirement(_Message):
    schemes: dict[str, Scopes] = Field(default_factory=dict)


class Skill(_Message):
    id: NonEmpty[str]
    name: NonEmpty[str]
    description: NonEmpty[str]
    tags: NonEmpty[list[str]]
    examples: list[str] = Field(default_factory=list)
    input_modes: list[str] = Field(default_factory=list)
    output_modes: list[str] = Field(default_factory=list)
    security_requirements: list[Requirement] = Field(default_factory=list)


class Signature(_Message):
    protected: NonEmpty[str]
    signature: NonEmpty[str]
    header: dict[str, Any] = Field(default_factory=dict)


class AgentCard(_Message):
    name: NonEmpty[str]
    description: NonEmpty[str]
    version: NonEmpty[str]
    supported_interfaces: NonEmpty[list[AgentInterface]]
    capabilities: Capabilities
    default_input_modes: NonEmpty[list[str]]
    default_output_modes: NonEmpty[list[str]]
    skills: NonEmpty[list[Skill]]
    provider: AgentProvider | None = None
    documentation_url: str | None = None
    icon_url: str | None = None
    security_schemes: dict[str, SecurityScheme] = Field(default_factory=dict)
    security_requirements: list[Requirement] = Field(default_factory=list)
    signatures: list[Signature] = Field(default_factory=list)
