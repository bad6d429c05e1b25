"""`transformations`: add, overwrite or remove request headers, with values worked out in CEL."""

from stack.gateway.exchange import Exchange, Handler, Response, Runtime
from stack.gateway.expressions import Cel
from stack.gateway.policies.header_modifiers import ByHeader, ChangeableHeader
from stack.gateway.schema import Section


class HeaderChanges(Section):
    unsupported = "replace body metadata"
    add: ByHeader[Cel] = {}
    set: ByHeader[Cel] = {}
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
        # `add` keeps the client's own values, and `set` replaces them.
        for changes, write in ((self._changes.add, headers.add), (self._changes.set, headers.__setitem__)):
            for name, expression in changes.items():
                if (value := expression.header_value(exchange)) is not None:
                    write(name, value)
                else:
                    headers.popall(name, None)  # A forged value must not survive a missing token.
        for name in self._changes.remove:
            headers.popall(name, None)
        return await self._forward(exchange)
