"""Count what one model call used, and charge it to the route's token buckets."""

from typing import Any

from stack.gateway.backends.model_apis import Completions
from stack.gateway.backends.model_shapes import single_precision
from stack.gateway.exchange import Exchange, Runtime
from stack.support.json_input import Json, dig


class UsageMeter:
    """Any balance above zero admits a call. So it is the call after a costly one that is refused.

    `counted` is the gateway's own count of the prompt, with `tokenize`. That much is charged beforehand.
    """

    def __init__(
        self, exchange: Exchange, api: Completions, request: Json, runtime: Runtime, counted: int | None
    ) -> None:
        self._exchange = exchange
        self._api = api
        self._cost = runtime.cost
        self._paid = counted or 0
        self._used: int | None = None
        for bucket in exchange.token_buckets:
            bucket.take(self._paid)
        self._llm = exchange.variables["llm"] = {
            "provider": "openai",
            "requestModel": request["model"],
            "streaming": bool(request.get("stream")),
        }
        if counted:
            self._llm["inputTokens"] = counted
        numbers = {name: single_precision(request[name]) for name in api.parameters if name in request}
        exchange.log |= {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "openai",
            "gen_ai.request.model": request["model"],
            "gen_ai.usage.input_tokens": counted,
            **{f"gen_ai.request.{name}": value for name, value in (numbers | api.limits(request)).items()},
        }

    def read(self, response: Any) -> None:
        """Take in a whole response, or one event of a stream."""
        llm, log = self._llm, self._exchange.log
        if isinstance(model := dig(response, "model"), str):
            log["gen_ai.response.model"] = llm.setdefault("responseModel", model)
        usage = dig(response, "usage")
        inputs, outputs = (dig(usage, key) for key in self._api.usage_keys)
        if all(type(count) is int and count >= 0 for count in (inputs, outputs)):
            total = usage["total_tokens"] if type(self._api) is Completions else inputs + outputs
            llm |= {"inputTokens": inputs, "outputTokens": outputs, "totalTokens": total}
            log |= {f"gen_ai.usage.{name}": count for name, count in self._counts(usage).items()}
            if self._used is None:  # A stream that reports its usage again is not charged again.
                self._used = inputs + outputs
                for bucket in self._exchange.token_buckets:
                    bucket.charge(self._used - self._paid)
        counts = (0, 0) if self._used is None else (llm["inputTokens"], llm["outputTokens"])
        log["agw.ai.usage.cost.total"] = self._cost((llm.get("responseModel"), llm["requestModel"]), *counts)

    def _counts(self, usage: Json) -> Json:
        inputs, outputs = self._api.usage_keys
        cached = usage.get("cache_read_input_tokens", dig(usage, f"{inputs}_details", "cached_tokens"))
        written = dig(usage, f"{inputs}_details", "cache_write_tokens")
        counts = {
            "input_tokens": usage[inputs],
            "cache_creation.input_tokens": usage.get("cache_creation_input_tokens")
            if written is None
            else written,
            "cache_read.input_tokens": cached,
            "output_tokens": usage[outputs],
            "output_audio_tokens": dig(usage, f"{outputs}_details", "audio_tokens"),
        }
        return {name: count for name, count in counts.items() if type(count) is int}
