"""The AGENT_* settings, checked once at startup."""

import difflib
import re
import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FilePath,
    HttpUrl,
    PositiveInt,
    ValidationError,
)

from stack.support.errors import ConfigError
from stack.world.database import DATABASE

PREFIX = "AGENT_"
SPECIALIST_DATABASE = "specialist.db"
IGNORED_VARIABLE = "AGENT_TOOLSDIRECTORY"  # GitHub's runners set it.
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Timeout = Annotated[float, Field(gt=0, allow_inf_nan=False)]
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
Secret = Annotated[str, Field(pattern=r"^[!-~]+$")]


def _holds_a_certificate(path: Path) -> Path:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError:
        raise ValueError("no PEM certificate could be read from the file") from None
    return path


def _names_a_store(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}\.db", name):
        raise ValueError("give a file name in lower case with no folder, such as desk.db")
    if name == SPECIALIST_DATABASE:
        raise ValueError("that file is the specialist's")
    return name


class Settings(BaseModel):
    model_config = ConfigDict(
        alias_generator=lambda name: PREFIX + name.upper(),
        extra="forbid",
        frozen=True,
        protected_namespaces=(),
    )

    model: str = Field(alias="LAB_MODEL")
    model_url: HttpUrl
    model_api_key: Secret | None = None
    mcp_url: HttpUrl
    mcp_token: Secret | None = None
    specialist_url: HttpUrl | None = None
    ca_file: Annotated[FilePath, AfterValidator(_holds_a_certificate)] | None = None
    store: Annotated[str, AfterValidator(_names_a_store)] = DATABASE

    a2a_max_llm_calls: PositiveInt = 12
    model_timeout_s: Timeout = 60
    tool_timeout_s: Timeout = 30
    max_tokens_per_session: PositiveInt | None = None
    max_history_messages: PositiveInt | None = None
    max_retries: int = Field(2, ge=0, le=10)
    retry_backoff_s: Seconds = 0.5
    drain_timeout_s: Seconds = 10

    a2a_streaming: bool = False
    writes_disabled: bool = False
    trusted_identity_header: HeaderName | None = None


_NAMES = [str(field.alias) for field in Settings.model_fields.values()]


def read_settings(variables: Mapping[str, str]) -> Settings:
    """An empty value counts as unset. Every problem is reported, not only the first."""
    ours = {
        name: value.strip()
        for name, value in variables.items()
        if (name.upper().startswith(PREFIX) or name in _NAMES) and name != IGNORED_VARIABLE and value.strip()
    }
    try:
        return Settings.model_validate(ours)
    except ValidationError as error:
        raise ConfigError("\n  ".join(["Fix these settings:", *map(_explain, error.errors())])) from None


def _explain(problem: Any) -> str:
    name = problem["loc"][0]
    if problem["type"] != "extra_forbidden":
        return f"{name}: {problem['msg']}."  # Never the value, which may be a secret.
    (nearest,) = difflib.get_close_matches(name.upper(), _NAMES, n=1, cutoff=0)
    return f"{name}: there is no such setting. Did you mean {nearest}?"
