"""`timeout`: how long to wait for a reply to begin. A stream that has begun is never cut."""

import asyncio
import time

from stack.gateway.exchange import Exchange, Handler, ProxyError, Response, Runtime
from stack.gateway.schema import Duration, Section


class TimeoutSettings(Section):
    request_timeout: Duration | None = None  # For all the tries together.
    backend_request_timeout: Duration | None = None  # For each try.


class Timeout:
    def __init__(self, settings: TimeoutSettings, forward: Handler, runtime: Runtime) -> None:
        self._settings = settings
        self._forward = forward

    async def __call__(self, exchange: Exchange) -> Response:
        exchange.backend_timeout = self._settings.backend_request_timeout
        if (left := self._settings.request_timeout) is not None:
            left -= time.perf_counter() - exchange.started  # `buffer` may have waited for the body.
        try:
            async with asyncio.timeout(left):
                return await self._forward(exchange)
        except TimeoutError:
            raise ProxyError(504, "Timeout", "request timeout") from None
