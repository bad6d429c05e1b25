"""`transformations`: add, overwrite or remove request headers, with values worked out in CEL."""

from typing import Annotated

from pydantic import AfterValidator

from stack.gateway.exchange import Exchange, Handler, Response, Runtime
from stack.gateway.expressions import Cel, Expression
from stack.gateway.schema import HEADER_VALUE, HeaderName, Section


def _not_framing(name: str) -> str:
    if name in ("host", "content-length", "transfer-encoding", "connection"):
        raise ValueError("is a header that the lab's gateway sets itself")
    return name


ChangeableHeader = Annotated[HeaderName, AfterValidator(_not_framing)]


class HeaderChanges(Section):
    unsupported = "replace body metadata"
    add: dict[ChangeableHeader, Cel] = {}
    set: dict[ChangeableHeader, Cel] = {}
    remove: list[ChangeableHeader] = []


class TransformationSettings(Section):
    unsupported = "response conditional"
    request: HeaderChanges | None = None


class Transformations:
    def __init__(self, settings: TransformationSettings, forward: Handler, runtime: Runtime) -> None:
        self._changes = settings.request or HeaderChanges()
        self._forward = forward

    async def __call__(self, exchange: Exchange) -> Response:
        headers = exchange.headers
        for name, expression in self._changes.add.items():
            if (value := _header_value(expression, exchange)) is not None:
                headers.add(name, value)  # The client's own values stay.
        for name, expression in self._changes.set.items():
            if (value := _header_value(expression, exchange)) is not None:
                headers[name] = value
            else:
                headers.popall(name, None)  # A forged value must not survive a missing token.
        for name in self._changes.remove:
            headers.popall(name, None)
        return await self._forward(exchange)


def _header_value(expression: Expression, exchange: Exchange) -> str | None:
    value = expression.evaluate(exchange)
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return value if isinstance(value, str) and HEADER_VALUE.fullmatch(value) else None
