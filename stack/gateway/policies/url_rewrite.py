"""`urlRewrite`: the backend is asked for another path or host than the client asked for."""

import re
from typing import Annotated, Any, Literal

from pydantic import ValidatorFunctionWrapHandler, field_validator

from stack.gateway.exchange import Exchange, Handler, Response, Runtime
from stack.gateway.schema import Port, Section, from_text
from stack.gateway.uri import AUTHORITY, DEFAULT_PORTS, PATH


def _path(text: str) -> str:
    if text and not re.fullmatch(PATH, text):
        raise ValueError("should be a path that starts with /, with no query and no spaces")
    return text


def _authority(text: str) -> str:
    if not AUTHORITY.fullmatch(text):
        raise ValueError("should be a host, perhaps with a port, and no scheme or path")
    return text


NewPath = Annotated[str, from_text(_path, "/")]
NewAuthority = Annotated[str, from_text(_authority, "agent.example.com")]


class PathRewrite(Section):
    one_of = ("full", "prefix")
    full: NewPath | None = None
    prefix: NewPath | None = None  # Takes the place of the route's `pathPrefix`.

    def apply(self, path: str, matched_prefix: str) -> str:
        if self.prefix is None:
            return self.full or "/"
        rest = path.removeprefix(matched_prefix.rstrip("/"))
        return (self.prefix.removesuffix("/") + rest if rest else self.prefix) or "/"


class AuthorityRewrite(Section):
    one_of = ("full", "host", "port")
    full: NewAuthority | None = None
    host: NewAuthority | None = None  # It drops the client's port, just as `full` does.
    port: Port | None = None


class RewriteSettings(Section):
    path: PathRewrite | None = None
    authority: AuthorityRewrite | Literal["auto", "none"] | None = None

    @field_validator("authority", mode="wrap")
    @classmethod
    def _word_or_section(cls, value: Any, _: ValidatorFunctionWrapHandler) -> Any:
        """A union would report each mistake twice, once for each of its forms."""
        if isinstance(value, dict):
            return AuthorityRewrite.model_validate(value)
        if value not in ("auto", "none", None):
            raise ValueError("should be `auto` or `none`, or hold one of `full`, `host`, `port`")
        return value


class UrlRewrite:
    def __init__(self, settings: RewriteSettings, forward: Handler, runtime: Runtime) -> None:
        self._settings = settings
        self._forward = forward

    async def __call__(self, exchange: Exchange) -> Response:
        # The log and the agent card show what the client asked for.
        exchange.original_url = exchange.url
        exchange.log |= {"http.host": exchange.hostname, "http.path": exchange.with_query(exchange.path)}
        path, authority = self._settings.path, self._settings.authority
        if path:
            exchange.path = path.apply(exchange.path, exchange.matched_prefix)
        if isinstance(authority, AuthorityRewrite):
            port = "" if authority.port == DEFAULT_PORTS.get(exchange.scheme) else f":{authority.port}"
            exchange.authority = authority.full or authority.host or exchange.hostname + port
        exchange.keeps_authority = authority not in ("auto", None)
        return await self._forward(exchange)
