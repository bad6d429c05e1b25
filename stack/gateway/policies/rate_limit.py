"""`localRateLimit`: buckets in this one process. All callers share them, unless a condition picks one."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, TypeAdapter, model_validator

from stack.gateway.exchange import Exchange, Handler, ProxyError, Response, Runtime
from stack.gateway.expressions import Cel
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


class ConditionalBucket(BucketSettings):
    condition: Cel | None = None  # Without one, this is the bucket for everyone else.

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, entry: Any) -> Any:
        """agentgateway ignores other keys here, so a misspelt `condition` would match every caller."""
        keys = [str(field.alias) for field in cls.model_fields.values()]
        if isinstance(entry, dict) and (unknown := [key for key in entry if key not in keys]):
            raise ValueError(f"unknown field `{unknown[0]}`; the keys here are {', '.join(keys)}")
        return entry


class ConditionalSettings(Section):
    conditional: Annotated[list[ConditionalBucket], Field(min_length=1, max_length=64)]

    @model_validator(mode="after")
    def _fallback_is_last(self) -> Self:
        if any(entry.condition is None for entry in self.conditional[:-1]):
            raise ValueError("an entry without a `condition` must be the last")
        return self


_BUCKETS = TypeAdapter(list[BucketSettings])


def _either_form(value: Any) -> list[BucketSettings] | ConditionalSettings:
    """Chooses the form first, so that an error speaks only of the one that was meant."""
    if not isinstance(value, dict) or "conditional" not in value:
        return _BUCKETS.validate_python(value, strict=True)
    if len(value) > 1:
        raise ValueError("`conditional` takes no keys beside it; check their indentation")
    return ConditionalSettings.model_validate(value)


RateLimitSettings = Annotated[list[BucketSettings] | ConditionalSettings, PlainValidator(_either_form)]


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


class Buckets:
    """Every one of them applies to a request."""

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


class RateLimit:
    """The first condition that holds picks the bucket. If none holds, nothing limits the request."""

    def __init__(self, settings: RateLimitSettings, forward: Handler, runtime: Runtime) -> None:
        self._forward = forward
        self._choices: list[tuple[Cel | None, Buckets]] = (
            [(entry.condition, Buckets([entry], forward, runtime)) for entry in settings.conditional]
            if isinstance(settings, ConditionalSettings)
            else [(None, Buckets(settings, forward, runtime))]
        )

    async def __call__(self, exchange: Exchange) -> Response:
        for condition, buckets in self._choices:
            if condition is None or condition.holds(exchange):
                return await buckets(exchange)
        return await self._forward(exchange)
