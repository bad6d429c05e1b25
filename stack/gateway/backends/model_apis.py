"""What differs between the two OpenAI APIs that the gateway reads."""

from collections.abc import Callable
from typing import Any

from stack.gateway.backends import model_shapes as shapes
from stack.gateway.backends import model_texts as texts
from stack.gateway.policies.guard_text import Texts
from stack.gateway.typed_json import Shape
from stack.support.json_input import Json, dig


class Completions:
    path = "/chat/completions"
    usage_keys = ("prompt_tokens", "completion_tokens")
    parameters: tuple[str, ...] = ("temperature", "top_p", "frequency_penalty", "presence_penalty")
    request: type[Shape] = shapes.ChatRequest
    reply: type[Shape] = shapes.ChatReply
    prompt: Callable[[Json], Texts] = texts.ChatPrompt
    answer: Callable[[Json], Texts] = texts.ChatAnswer

    def prepare(self, request: Json) -> Json:
        changes: Json = {}
        if request.get("stream") and "stream_options" not in request:
            changes["stream_options"] = {"include_usage": True}  # Otherwise a stream reports no usage.
        if request["model"].startswith("gpt-") and "max_tokens" in request:  # These refuse the older key.
            changes |= {"max_tokens": None, "max_completion_tokens": self.limits(request)["max_tokens"]}
        return self.request.read(request | changes) if changes else request

    def limits(self, request: Json) -> Json:
        """The request's whole numbers that go to the log."""
        most = request.get("max_completion_tokens", request.get("max_tokens"))
        return {"max_tokens": most, "seed": request.get("seed")}

    def summary(self, event: Any) -> Any:
        """The part of a streamed event that has `model` and `usage`."""
        try:
            return shapes.ChatChunk.read(event)
        except ValueError:
            return None


class Responses(Completions):
    path = "/responses"
    usage_keys = ("input_tokens", "output_tokens")
    parameters = ("temperature", "top_p")
    request, reply = shapes.ResponsesRequest, shapes.ResponsesReply
    prompt, answer = texts.ResponsesPrompt, texts.ResponsesAnswer

    def prepare(self, request: Json) -> Json:
        return request

    def limits(self, request: Json) -> Json:
        return {"max_tokens": request.get("max_output_tokens")}

    def summary(self, event: Any) -> Any:
        return dig(event, "response")


APIS = {"completions": Completions(), "responses": Responses()}
