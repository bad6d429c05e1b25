"""Count what one model call used, and charge it to the route's token buckets."""

from typing import Any

from stack.gateway.backends.model_apis import Completions
from stack.gateway.exchange import Exchange, Runtime
from stack.support.json_input import dig

_CHARACTERS_PER_TOKEN = 4


class UsageMeter:
    """Any balance above zero admits a call. So it is the call after a costly one that is refused."""

    def __init__(
        self,
        exchange: Exchange,
        api: Completions,
        request: dict[str, Any],
        runtime: Runtime,
        *,
        estimate: bool,
    ) -> None:
        self._exchange = exchange
        self._api = api
        self._cost = runtime.cost
        self._charged = 0
        if estimate:
            self._charged = sum(len(text.value) // _CHARACTERS_PER_TOKEN + 1 for text in api.prompt(request))
        self._llm = {
            "provider": "openai",
            "requestModel": request["model"],
            "streaming": bool(request.get("stream")),
        }
        exchange.variables["llm"] = self._llm
        exchange.log |= {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "openai",
            "gen_ai.request.model": request["model"],
        }
        for bucket in exchange.token_buckets:
            bucket.take(self._charged)

    def read(self, response: Any) -> None:
        """Take in a whole response, or one event of a stream."""
        llm, log = self._llm, self._exchange.log
        if isinstance(model := dig(response, "model"), str):
            llm["responseModel"] = log["gen_ai.response.model"] = model
        inputs, outputs = (dig(response, "usage", key) for key in self._api.usage_keys)
        if not all(isinstance(count, int) and 0 <= count < 2**53 for count in (inputs, outputs)):
            return
        llm |= {"inputTokens": inputs, "outputTokens": outputs, "totalTokens": inputs + outputs}
        log["gen_ai.usage.input_tokens"], log["gen_ai.usage.output_tokens"] = inputs, outputs
        models = llm.get("responseModel"), llm["requestModel"]
        log["agw.ai.usage.cost.total"] = self._cost(models, inputs, outputs)
        for bucket in self._exchange.token_buckets:
            bucket.charge(inputs + outputs - self._charged)
        self._charged = inputs + outputs
