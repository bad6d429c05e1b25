"""`localRateLimit`: buckets that all callers of a route share, in this one process."""

from typing import Literal, Self

from pydantic import model_validator

from stack.gateway.exchange import Exchange, Handler, ProxyError, Response, Runtime
from stack.gateway.schema import Count, Duration, Section
from stack.support.service import Clock


class BucketSettings(Section):
    max_tokens: Count = 0
    tokens_per_fill: Count = 0
    fill_interval: Duration
    type: Literal["requests", "tokens"] = "requests"

    @model_validator(mode="after")
    def _can_fill(self) -> Self:
        if self.tokens_per_fill > self.max_tokens:
            raise ValueError("`tokensPerFill` cannot be more than `maxTokens`")
        if self.fill_interval <= 0:
            raise ValueError("`fillInterval` must be longer than zero")
        return self


class Bucket:
    """Starts full and refills in steps, one at each whole interval since the config was loaded."""

    def __init__(self, settings: BucketSettings, clock: Clock) -> None:
        self._settings = settings
        self._clock = clock
        self._balance = settings.max_tokens
        self._next_fill = clock.now() + settings.fill_interval

    def take(self, amount: int) -> None:
        """Spend `amount` or refuse. Even an amount of zero needs something in the bucket."""
        can_ever_fit = amount <= self._settings.max_tokens
        wait = self._refill() if can_ever_fit else 0
        if self._balance < max(amount, 1):
            headers = {
                "content-type": "text/plain",
                "x-ratelimit-limit": str(self._settings.max_tokens),
                "x-ratelimit-remaining": str(self._balance),
                "x-ratelimit-reset": str(int(wait)),
            }
            raise ProxyError(429, "RateLimit", "rate limit exceeded", headers=headers)
        self._balance -= amount

    def charge(self, amount: int) -> None:
        """Spend what has already been used. The balance never goes below zero."""
        self._balance = min(max(self._balance - amount, 0), self._settings.max_tokens)

    def _refill(self) -> float:
        """Returns the seconds until the next refill."""
        now, settings = self._clock.now(), self._settings
        if now >= self._next_fill:
            fills = int((now - self._next_fill) // settings.fill_interval) + 1
            self._balance = min(self._balance + fills * settings.tokens_per_fill, settings.max_tokens)
            self._next_fill += fills * settings.fill_interval
        return self._next_fill - now


class RateLimit:
    def __init__(self, buckets: list[BucketSettings], forward: Handler, runtime: Runtime) -> None:
        clock = runtime.clock
        self._requests = [Bucket(bucket, clock) for bucket in buckets if bucket.type == "requests"]
        self._tokens = tuple(Bucket(bucket, clock) for bucket in buckets if bucket.type == "tokens")
        self._forward = forward

    async def __call__(self, exchange: Exchange) -> Response:
        for bucket in self._requests:
            bucket.take(1)  # If a later bucket refuses, this one gives no refund.
        exchange.token_buckets = self._tokens  # Only a model's answer says what a call cost.
        return await self._forward(exchange)
