"""`cors`: tell browsers which pages may read the replies. It stops no request: only a browser obeys it."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated

from multidict import CIMultiDict

from stack.gateway.exchange import Exchange, Handler, Response, Runtime
from stack.gateway.schema import Duration, HeaderName, Method, Section, from_text
from stack.gateway.uri import DEFAULT_PORTS

_ORIGIN = re.compile(r"(https?)://([^/?#:]+)(?::0*([0-9]{1,5}))?")


def _parse_origin(origin: str) -> tuple[str, str, int] | None:
    if not origin.isascii() or not (found := _ORIGIN.fullmatch(origin.lower())):
        return None
    port = int(found[3] or DEFAULT_PORTS[found[1]])
    return (found[1], found[2], port) if 0 < port < 2**16 else None


def _validate_origin(origin: str) -> str:
    if origin != "*" and not ((parsed := _parse_origin(origin)) and re.fullmatch(r"[\w.*-]+", parsed[1])):
        raise ValueError("should be an origin such as http://localhost:8001, with no path or final /")
    return origin


class CorsSettings(Section):
    allow_origins: list[Annotated[str, from_text(_validate_origin, "http://localhost:8001")]] = []
    allow_methods: list[Method] = []
    allow_headers: list[HeaderName] = []
    expose_headers: list[HeaderName] = []
    allow_credentials: bool = False
    max_age: Duration | None = None


class Cors:
    def __init__(self, settings: CorsSettings, forward: Handler, runtime: Runtime) -> None:
        self._settings = settings
        self._forward = forward
        self._allow_all_origins = "*" in settings.allow_origins
        self._origins = [origin for origin in map(_parse_origin, settings.allow_origins) if origin]
        self._is_allowed_origin = lru_cache(maxsize=256)(self._match_origin)
        self._simple_headers = _headers(
            allow_credentials="true" if settings.allow_credentials else "",
            expose_headers="*" if "*" in settings.expose_headers else ",".join(settings.expose_headers),
        )

    async def __call__(self, exchange: Exchange) -> Response:
        origin = exchange.headers.get("origin")
        if origin is None:
            return await self._forward(exchange)
        allowed = self._is_allowed_origin(origin)
        if allowed:
            self._allow_explicit_origin(exchange, origin)
        if exchange.method == "OPTIONS" and (
            allowed or exchange.headers.get("access-control-request-method")
        ):
            return self._preflight_response(exchange, allowed)
        return await self._forward(exchange)

    def _match_origin(self, origin: str) -> bool:
        if self._allow_all_origins:
            return True
        if "*" in origin or not (parsed := _parse_origin(origin)):
            return False
        return parsed in self._origins or any(
            (scheme, port) == (parsed[0], parsed[2]) and "*" in host and fnmatchcase(parsed[1], host)
            for scheme, host, port in self._origins
        )

    def _allow_explicit_origin(self, exchange: Exchange, origin: str) -> None:
        # The origin is echoed even under `*`, so the reply does not show that a wildcard allowed it.
        exchange.reply_headers = {"access-control-allow-origin": origin, **self._simple_headers}

    def _preflight_response(self, exchange: Exchange, allowed: bool) -> Response:
        """The status is 200 for a denied origin too. Only the headers are missing."""
        exchange.log["reason"] = "DirectResponse"
        return Response(200, CIMultiDict(self._preflight_headers(exchange) if allowed else {}))

    def _preflight_headers(self, exchange: Exchange) -> dict[str, str]:
        """What the page asked for is never checked here. The browser compares it with these lists."""
        settings = self._settings

        def listed(names: list[str], asked: str) -> str:
            if "*" not in names:
                return ",".join(names)
            return asked if asked and asked.isascii() else "" if settings.allow_credentials else "*"

        method = exchange.headers.get("access-control-request-method", "")
        headers = exchange.headers.get("access-control-request-headers", "").split(",")
        return _headers(
            allow_methods=listed(settings.allow_methods, method),
            allow_headers=listed(settings.allow_headers, ", ".join(filter(None, map(str.strip, headers)))),
            max_age="" if settings.max_age is None else str(int(settings.max_age)),
        )


def _headers(**values: str) -> dict[str, str]:
    return {f"access-control-{name.replace('_', '-')}": value for name, value in values.items() if value}
