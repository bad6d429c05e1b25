"""`buffer`: hold a body until it is whole. With `maxBytes`, this is the size limit."""

from contextlib import suppress
from typing import Annotated, Literal

from pydantic import Field

from stack.gateway.exchange import BUFFER_LIMIT, Body, Exchange, Handler, ProxyError, Response, Runtime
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
        if limit := self._settings.request:
            if await limit.refuses(exchange.body):
                exchange.log["reason"] = "DirectResponse"
                return Response(413)
            exchange.body.limit = limit.max_bytes  # What later steps may read, of the reply too.
        try:
            reply = await self._forward(exchange)
        except ProxyError as failure:  # The gateway's own reply has the same limit.
            failure.reply = await self._whole(failure.reply, exchange)
            raise
        return await self._whole(reply, exchange)

    async def _whole(self, reply: Response, exchange: Exchange) -> Response:
        with suppress(ProxyError):  # The backend broke off.
            if not (self._settings.response and await self._settings.response.refuses(reply.body)):
                return reply
        exchange.reply_headers = None  # This reply is the only one without CORS headers.
        return Response(502)
