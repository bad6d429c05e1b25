"""What the two wire formats have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import ClassVar

from pydantic import BaseModel

from stack.model.conversation import (
    ChatMessage,
    Conversation,
    FunctionCall,
    ModelOutput,
    count_tokens,
    output_text,
)
from stack.support.json_input import Json


class BadRequest(Exception):
    """The message is shown to the caller."""


class Part(BaseModel):
    text: str = ""


Content = str | list[Part] | None


def text_of(content: Content) -> str:
    return "\n".join(part.text for part in content) if isinstance(content, list) else content or ""


def tool_result(calls: Mapping[str, FunctionCall], call_id: str, content: Content) -> ChatMessage:
    if call_id not in calls:
        raise BadRequest(f"The tool result {call_id!r} answers no tool call in the conversation.")
    return ChatMessage("tool", text_of(content), calls[call_id])


def input_tokens(messages: Sequence[ChatMessage], tools: Sequence[BaseModel]) -> int:
    """As with a real model, every call pays for the whole conversation and for the tools on offer."""
    calls = (output_text(message.answers) for message in messages if message.answers)
    offers = (tool.model_dump_json(exclude_unset=True) for tool in tools)
    return count_tokens(*(message.text for message in messages), *calls, *offers)


class ModelExchange(ABC):
    """One request, and the means to write its reply whole or as server-sent events."""

    history_key: ClassVar[str]
    conversation: Conversation

    def __init__(self, body: bytes, now: float) -> None:
        self.key = sha256(body).hexdigest()[:24]  # The same request gets the same ids.
        self.created = int(now)
        self.conversation = self.read(body)

    def tokens(self, reply: ModelOutput) -> dict[str, int]:
        read, written = self.conversation.input_tokens, count_tokens(output_text(reply))
        return {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}

    @abstractmethod
    def read(self, body: bytes) -> Conversation: ...

    @abstractmethod
    def whole(self, reply: ModelOutput) -> Json: ...

    @abstractmethod
    def opening(self, reply: ModelOutput) -> str: ...

    @abstractmethod
    def delta(self, reply: ModelOutput, piece: str) -> str: ...

    @abstractmethod
    def closing(self, reply: ModelOutput) -> str: ...
