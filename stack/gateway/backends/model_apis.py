"""Where the two OpenAI APIs keep their text and their token counts.

Guards see only what is listed here. Tool results, tool-call arguments and `instructions` are not.
"""

from collections.abc import Iterator
from typing import Any

from stack.gateway.policies.guard_text import Text
from stack.support.json_input import dig, objects

_TEXT_PARTS = ("text", "input_text", "output_text")


def _texts(messages: list[dict[str, Any]]) -> Iterator[Text]:
    for message in messages:
        role = message.get("role")
        if not isinstance(role, str) or role == "tool":
            continue
        if isinstance(message.get("content"), str):
            yield Text(role, message, "content")
        for part in objects(message.get("content")):
            if part.get("type") in _TEXT_PARTS and isinstance(part.get("text"), str):
                yield Text(role, part, "text")


class Completions:
    path = "/chat/completions"
    usage_keys = ("prompt_tokens", "completion_tokens")

    def check(self, request: dict[str, Any]) -> None:
        if "messages" not in request:
            raise ValueError("missing field `messages`")
        messages = request["messages"]
        if not isinstance(messages, list) or not all(isinstance(dig(one, "role"), str) for one in messages):
            raise ValueError("invalid `messages`, expected a sequence of messages, each with a `role`")

    def ask_for_usage(self, request: dict[str, Any]) -> None:
        if request.get("stream") and request.get("stream_options") is None:
            request["stream_options"] = {"include_usage": True}

    def prompt(self, request: dict[str, Any]) -> list[Text]:
        return list(_texts(request["messages"]))

    def answer(self, response: Any) -> list[Text]:
        return list(_texts(objects([choice.get("message") for choice in objects(dig(response, "choices"))])))

    def streamed_text(self, event: Any) -> str:
        pieces = (dig(choice, "delta", "content") for choice in objects(dig(event, "choices")))
        return "".join(piece for piece in pieces if isinstance(piece, str))

    def summary(self, event: Any) -> Any:
        """The part of a streamed event that has `model` and `usage`."""
        return event


class Responses(Completions):
    path = "/responses"
    usage_keys = ("input_tokens", "output_tokens")

    def check(self, request: dict[str, Any]) -> None:
        if not isinstance(request.get("input"), str | list):
            raise ValueError("missing field `input`")

    def ask_for_usage(self, request: dict[str, Any]) -> None:
        """This API always reports it."""

    def prompt(self, request: dict[str, Any]) -> list[Text]:
        if isinstance(request["input"], str):
            return [Text("user", request, "input")]
        return list(_texts(objects(request["input"])))

    def answer(self, response: Any) -> list[Text]:
        return list(_texts(objects(dig(response, "output"))))

    def streamed_text(self, event: Any) -> str:
        delta = dig(event, "delta") if dig(event, "type") == "response.output_text.delta" else None
        return delta if isinstance(delta, str) else ""

    def summary(self, event: Any) -> Any:
        return dig(event, "response")


APIS = {"completions": Completions(), "responses": Responses()}
