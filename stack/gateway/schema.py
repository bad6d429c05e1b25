"""The building blocks of the config: a section of keys, and the kinds of value that several share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, model_validator
from pydantic.alias_generators import to_camel

from stack.gateway.regexes import Pattern, compile_regex
from stack.support.durations import seconds_in
from stack.support.errors import StackError
from stack.support.ports import LOOPBACK
from stack.support.yamlfile import read_text

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
HEADER_VALUE = re.compile(r"[^\x00-\x08\x0a-\x1f\x7f]*")


class Section(BaseModel):
    """A mapping in the YAML. A field `max_age` is the key `maxAge`, and any other key is an error."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, alias_generator=to_camel)

    unsupported: ClassVar[str] = ""  # Keys that agentgateway has here and this gateway refuses by name.
    one_of: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        written = self.model_fields_set.intersection(self.one_of)  # A key with no value counts too.
        if self.one_of and (len(written) != 1 or getattr(self, written.pop()) is None):
            keys = ", ".join(f"`{to_camel(name)}`" for name in self.one_of)
            raise ValueError(f"needs exactly one of {keys}")
        return self

    def warning(self) -> str | None:
        """What this section lets through that its author may not expect."""
        return None


def from_text(parse: Callable[[str], Any], example: str) -> PlainValidator:
    def validate(value: object) -> Any:
        if not isinstance(value, str):
            raise ValueError(f"should be text, such as {example}")
        return parse(value)

    return PlainValidator(validate)


class Address(NamedTuple):
    host: str
    port: int
    path: str = ""

    @property
    def origin(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"


def _address(text: str) -> Address:
    host, _, port = text.lower().rpartition(":")
    if not re.fullmatch(r"[^/]+", host) or not re.fullmatch(r"[0-9]{1,5}", port) or not 0 < int(port) < 2**16:
        raise ValueError("should be a host and a port, such as localhost:8080, with no scheme or path")
    if host not in ("localhost", "127.0.0.1"):
        raise ValueError("should name localhost or 127.0.0.1: the lab's gateway calls no other machine")
    return Address(host, int(port))


def _url(text: str) -> Address:
    url = urlsplit(text)
    if url.scheme != "http" or not re.fullmatch(r"[!-~]+", text):
        raise ValueError("should be an http:// URL, such as http://localhost:8000/mcp")
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    return _address(url.netloc if ":" in url.netloc else f"{url.netloc}:80")._replace(path=path)


def _header_name(text: str) -> str:
    if not _HEADER_NAME.fullmatch(text):
        raise ValueError("should be one name, with no spaces, commas or colons")
    return text.lower()


def _header_value(text: str) -> str:
    if not HEADER_VALUE.fullmatch(text):
        raise ValueError("should be one line of text")
    return text


def _file(text: str) -> Path:
    try:
        if Path(text).is_file():  # Reading a pipe or a device might never end.
            return Path(text)
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from None
    raise ValueError("names no file")


def read_file(path: Path) -> str:
    try:
        return read_text(path)
    except StackError as error:
        raise ValueError(str(error).removesuffix(".")) from None


HostAndPort = Annotated[Address, from_text(_address, "localhost:8080")]
Url = Annotated[Address, from_text(_url, "http://localhost:8000/mcp")]
Duration = Annotated[float, from_text(seconds_in, "60s")]
HeaderName = Annotated[str, from_text(_header_name, "content-type")]
HeaderValue = Annotated[str, from_text(_header_value, "'1'")]
Method = Annotated[str, from_text(lambda text: _header_name(text) and text, "POST")]
Regex = Annotated[Pattern, from_text(compile_regex, "'(?i)secret'")]
File = Annotated[Path, from_text(_file, "keys/jwks.json")]
UrlPath = Annotated[str, Field(pattern=r"^/[!-~]*$")]
Count = Annotated[int, Field(ge=0, lt=2**63)]
Port = Annotated[int, Field(ge=1, le=65535)]
Status = Annotated[int, Field(ge=200, le=599)]
