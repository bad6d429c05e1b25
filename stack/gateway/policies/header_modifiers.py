"""`requestHeaderModifier` and `responseHeaderModifier`: add, overwrite or remove headers, with fixed text."""

from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator

from stack.gateway.exchange import Exchange, Handler, Headers, ProxyError, Response, Runtime
from stack.gateway.schema import HeaderName, HeaderValue, Section


def _not_framing(name: str) -> str:
    if name == "host":
        raise ValueError("is a header that the lab's gateway sets itself; use `urlRewrite.authority`")
    if name in ("content-length", "transfer-encoding", "connection"):
        raise ValueError("is a header that the lab's gateway sets itself")
    return name


def _spelled_once(values: object) -> object:
    if isinstance(values, dict) and len({str(name).lower() for name in values}) < len(values):
        raise ValueError("names a header twice, in different letter case")
    return values


T = TypeVar("T")
ChangeableHeader = Annotated[HeaderName, AfterValidator(_not_framing)]
ByHeader = Annotated[dict[ChangeableHeader, T], BeforeValidator(_spelled_once)]


class HeaderModifier(Section):
    add: ByHeader[HeaderValue] = {}
    set: ByHeader[HeaderValue] = {}
    remove: list[ChangeableHeader] = []

    def apply(self, headers: Headers) -> None:
        headers.extend(self.add)  # The values that were there stay.
        headers.update(self.set)
        for name in self.remove:
            headers.popall(name, None)


class ModifyRequest:
    def __init__(self, modifier: HeaderModifier, forward: Handler, runtime: Runtime) -> None:
        self._modifier = modifier
        self._forward = forward

    async def __call__(self, exchange: Exchange) -> Response:
        self._modifier.apply(exchange.headers)
        return await self._forward(exchange)


class ModifyResponse:
    def __init__(self, modifier: HeaderModifier, forward: Handler, runtime: Runtime) -> None:
        self._modifier = modifier
        self._forward = forward

    async def __call__(self, exchange: Exchange) -> Response:
        try:
            reply = await self._forward(exchange)
        except ProxyError as failure:  # A 503 or a 504 is changed too. A 401 never comes this far.
            self._modifier.apply(failure.reply.headers)
            raise
        self._modifier.apply(reply.headers)
        return reply
