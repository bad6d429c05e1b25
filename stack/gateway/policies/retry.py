"""`retry`: send the request again. The gateway cannot know whether the first try already had its effect."""

import asyncio
from typing import Annotated

from pydantic import Field

from stack.gateway.exchange import Exchange, Handler, ProxyError, Response, Runtime
from stack.gateway.schema import Duration, Section, Status

MAX_REPLAYED_BYTES = 64 * 1024


class RetrySettings(Section):
    unsupported = "precondition condition"
    attempts: Annotated[int, Field(ge=1, le=254)] = 1  # Counts the retries: 2 means three tries.
    backoff: Duration | None = None
    codes: list[Status]


class Retry:
    def __init__(self, settings: RetrySettings, forward: Handler, runtime: Runtime) -> None:
        self._settings = settings
        self._forward = forward

    async def __call__(self, exchange: Exchange) -> Response:
        replayable = await exchange.body.read(MAX_REPLAYED_BYTES) is not None
        for attempt in range(1, self._settings.attempts + 1) if replayable else ():
            try:
                reply = await self._forward(exchange)
                if reply.status not in self._settings.codes:
                    return reply
            except ProxyError as refusal:
                if not refusal.retryable:
                    raise
            await asyncio.sleep(self._settings.backoff or 0)
            exchange.headers["x-retry-attempt"] = str(attempt)
            exchange.log["retry.attempt"] = attempt
        return await self._forward(exchange)
