"""`routes`: which route a request takes, when several could."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, ClassVar, NamedTuple, Self
from urllib.parse import parse_qsl

from pydantic import Field, model_validator

from stack.gateway.backends.choice import Backends, BackendSettings
from stack.gateway.exchange import Exchange, Handler, Headers, ProxyError, Response, Runtime
from stack.gateway.policies import Policies, chain
from stack.gateway.schema import HeaderName, Method, Regex, Section, UrlPath


class ValueMatch(Section):
    one_of: ClassVar[tuple[str, ...]] = ("exact", "regex")
    exact: str | None = None
    regex: Regex | None = None

    def accepts(self, value: str | None) -> bool:
        if value is None or not self.regex:
            return value is not None and value == self.exact
        # The first match that is found must be the whole value. So `/a|/ab` does not accept `/ab`.
        return bool(found := self.regex.match(value)) and found.end() == len(value)


class PathMatch(ValueMatch):
    one_of = ("exact", "path_prefix", "regex")
    exact: UrlPath | None = None
    path_prefix: UrlPath | None = None

    def accepts(self, value: str | None) -> bool:
        if self.path_prefix is None:
            return super().accepts(value)
        return f"{value}/".startswith(f"{self.path_prefix.rstrip('/')}/")  # Whole segments only.

    @cached_property
    def pattern(self) -> str:
        if self.path_prefix is None:
            return str(self.regex.pattern if self.regex else self.exact)
        return "/*" if self.path_prefix == "/" else f"{self.path_prefix}/*"

    def rank(self) -> tuple[int, int]:
        """Between a prefix and a regex, the one that is written with more characters wins."""
        written = self.regex.pattern if self.regex else self.exact or self.path_prefix or ""
        return self.exact is None, -len(written.encode())


class HeaderMatch(Section):
    name: HeaderName
    value: ValueMatch

    def accepts(self, headers: Headers) -> bool:
        """One of a repeated header's values is enough. A regex reads only ASCII."""
        values = headers.getall(self.name, ())
        return any(self.value.accepts(one) for one in values if one.isascii() or not self.value.regex)


class QueryMatch(Section):
    name: str
    value: ValueMatch


class Match(Section):
    path: PathMatch = PathMatch.model_validate({"pathPrefix": "/"})
    method: Method | None = None
    headers: list[HeaderMatch] = []
    query: list[QueryMatch] = []

    def accepts(self, exchange: Exchange) -> bool:
        if not self.path.accepts(exchange.path) or self.method not in (None, exchange.method):
            return False
        if self.headers and not all(wanted.accepts(exchange.headers) for wanted in self.headers):
            return False
        if not self.query:
            return True
        query = dict(parse_qsl(exchange.query, keep_blank_values=True))
        return all(wanted.value.accepts(query.get(wanted.name)) for wanted in self.query)

    def rank(self) -> tuple[int, ...]:
        """The lowest wins."""
        return *self.path.rank(), self.method is None, -len(self.headers), -len(self.query)


class Route(Section):
    unsupported = "namespace ruleName"
    name: Annotated[str, Field(min_length=1)] | None = None
    hostnames: list[Annotated[str, Field(pattern=r"^(\*\.)?[a-z0-9.-]+$")]] = []
    matches: list[Match] = [Match()]
    policies: Policies | None = None
    backends: list[BackendSettings] = []

    @model_validator(mode="after")
    def _has_a_prefix_to_rewrite(self) -> Self:
        rewrite = self.policies and self.policies.url_rewrite and self.policies.url_rewrite.path
        if rewrite and rewrite.prefix is not None and not all(m.path.path_prefix for m in self.matches):
            raise ValueError("`urlRewrite.path.prefix` needs a `pathPrefix` in each of the route's `matches`")
        return self

    def warning(self) -> str | None:
        policies = self.policies or Policies()
        if policies.ai and not any(backend.ai for backend in self.backends):
            return "the `ai` policy does nothing here, because no backend of this route is `ai`"
        if policies.mcp_authorization and not all(backend.mcp for backend in self.backends):
            return "`mcpAuthorization` guards only `mcp` backends, so every tool of the others is open"
        return None


class _Candidate(NamedTuple):
    hostname: str
    match: Match
    route: str
    handler: Handler

    def rank(self) -> tuple[object, ...]:
        return self.hostname.startswith("*"), -len(self.hostname), self.match.rank(), self.route

    def serves(self, hostname: str) -> bool:
        return hostname.endswith(self.hostname[1:]) if self.hostname[0] == "*" else hostname == self.hostname


class Router:
    """One listener's routes. The most specific match wins; the order in the file plays no part."""

    def __init__(
        self, listener: str, key: str, port: int, routes: Sequence[tuple[str, Route]], runtime: Runtime
    ) -> None:
        """`key` begins the names of the listener's backends."""
        self._listener = listener
        self._port = port
        self._candidates: list[_Candidate] = []
        for name, route in routes:
            policies = route.policies or Policies()
            backends = Backends(f"{key}/default/{name}", route.backends, policies, runtime)
            # `a2a` starts with a chosen backend, and not with one for MCP.
            if not any(backend.weight and not backend.mcp for backend in route.backends):
                policies = policies.model_copy(update={"a2a": None})
            handler = chain(policies, backends, runtime)
            for hostname in route.hostnames or ["*"]:
                self._candidates += [_Candidate(hostname, match, name, handler) for match in route.matches]
        self._candidates.sort(key=_Candidate.rank)

    async def __call__(self, exchange: Exchange) -> Response:
        exchange.listener, exchange.port = self._listener, self._port
        hostname = exchange.hostname
        for candidate in self._candidates:
            if candidate.serves(hostname) and candidate.match.accepts(exchange):
                exchange.route = candidate.route
                exchange.matched_prefix = candidate.match.path.path_prefix or ""
                exchange.path_pattern = candidate.match.path.pattern
                return await candidate.handler(exchange)
        raise ProxyError(404, "NotFound", "route not found")
