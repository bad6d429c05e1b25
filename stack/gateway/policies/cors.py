"""`cors`: tell browsers which pages may read the replies. It stops no request: only a browser obeys it."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated

from multidict import CIMultiDict

from stack.gateway.exchange import Exchange, Handler, Response, Runtime
from stack.gateway.schema import Duration, HeaderName, Method, Section, from_text

_ORIGIN = re.compile(r"(https?)://([\w.*-]+|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?", re.ASCII)


def _parse(origin: str) -> tuple[str, str, int] | None:
    found = _ORIGIN.fullmatch(origin.lower())
    return (found[1], found[2], int(found[3] or (443 if found[1] == "https" else 80))) if found else None


def _checked(origin: str) -> str:
    if origin != "*" and not _parse(origin):
        raise ValueError("should be an origin such as http://localhost:8001, with no path or final /")
    return origin


class CorsSettings(Section):
    allow_origins: list[Annotated[str, from_text(_checked, "http://localhost:8001")]] = []
    allow_methods: list[Method] = []
    allow_headers: list[HeaderName] = []
    expose_headers: list[HeaderName] = []
    allow_credentials: bool = False
    max_age: Duration | None = None


class Cors:
    def __init__(self, settings: CorsSettings, forward: Handler, runtime: Runtime) -> None:
        self._settings = settings
        self._forward = forward
        self._any_origin = "*" in settings.allow_origins
        origins = (_parse(runtime.context.ports.rewrite(origin)) for origin in settings.allow_origins)
        self._origins = [origin for origin in origins if origin]
        self._allows = lru_cache(maxsize=256)(self._is_listed)
        self._always = _headers(
            allow_credentials="true" if settings.allow_credentials else "",
            expose_headers=",".join(settings.expose_headers),
        )

    async def __call__(self, exchange: Exchange) -> Response:
        origin = exchange.headers.get("origin")
        if origin is None:
            return await self._forward(exchange)
        allowed = self._allows(origin)
        if allowed:
            # The origin is echoed even under `*`, so a wildcard looks just like a careful list.
            exchange.reply_headers = {"access-control-allow-origin": origin, **self._always}
        if exchange.method == "OPTIONS" and (allowed or "access-control-request-method" in exchange.headers):
            exchange.log["reason"] = "DirectResponse"
            return Response(200, CIMultiDict(self._preflight(exchange) if allowed else {}))  # 200 either way.
        return await self._forward(exchange)

    def _is_listed(self, origin: str) -> bool:
        if self._any_origin:
            return True
        if not (asking := _parse(origin)):
            return False
        return asking in self._origins or any(
            (scheme, port) == (asking[0], asking[2]) and "*" in host and fnmatchcase(asking[1], host)
            for scheme, host, port in self._origins
        )

    def _preflight(self, exchange: Exchange) -> dict[str, str]:
        """What the page asked for is never checked here. The browser compares it with these lists."""
        settings = self._settings

        def listed(names: list[str], asked: str) -> str:
            if "*" not in names:
                return ",".join(names)
            return exchange.headers.get(asked, "" if settings.allow_credentials else "*")

        return _headers(
            allow_methods=listed(settings.allow_methods, "access-control-request-method"),
            allow_headers=listed(settings.allow_headers, "access-control-request-headers"),
            max_age="" if settings.max_age is None else str(int(settings.max_age)),
        )


def _headers(**values: str) -> dict[str, str]:
    return {f"access-control-{name.replace('_', '-')}": value for name, value in values.items() if value}
