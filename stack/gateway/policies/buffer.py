"""`buffer`: hold a body until it is whole. With `maxBytes`, this is the size limit."""

from typing import Annotated, Literal

from pydantic import Field

from stack.gateway.exchange import BUFFER_LIMIT, Body, Exchange, Handler, Response, Runtime
from stack.gateway.schema import Section

MAX_BYTES = 256 * 1024 * 1024


class Limit(Section):
    max_bytes: Annotated[int, Field(ge=0, le=MAX_BYTES)] = BUFFER_LIMIT
    failure_mode: Literal["failClosed", "failOpen"] = "failClosed"

    async def refuses(self, body: Body) -> bool:
        return await body.read(self.max_bytes) is None and self.failure_mode == "failClosed"


class BufferSettings(Section):
    request: Limit | None = None
    response: Limit | None = None  # Holds a stream back too, until it ends.


class Buffer:
    def __init__(self, settings: BufferSettings, forward: Handler, runtime: Runtime) -> None:
        self._settings = settings
        self._forward = forward

    async def __call__(self, exchange: Exchange) -> Response:
        if self._settings.request and await self._settings.request.refuses(exchange.body):
            exchange.log["reason"] = "DirectResponse"
            return Response(413)
        reply = await self._forward(exchange)
        if self._settings.response and await self._settings.response.refuses(reply.body):
            exchange.log["reason"] = "DirectResponse"
            return Response(502)
        return reply
