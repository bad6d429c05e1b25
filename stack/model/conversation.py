"""A request and its reply, free of either wire format."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

CHARACTERS_PER_TOKEN = 4
TOKENS_PER_MESSAGE = 4


@dataclass(frozen=True)
class FunctionCall:
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)

    def is_for(self, tool: str) -> bool:
        """A gateway that federates servers offers `get_incident` as `ops_get_incident`."""
        return self.name == tool or self.name.endswith(f"_{tool}")


ModelOutput = str | FunctionCall


@dataclass(frozen=True)
class ChatMessage:
    role: str
    text: str
    answers: FunctionCall | None = None  # Set on a tool's result.

    @property
    def result(self) -> dict[str, Any]:
        return as_object(self.text)


@dataclass(frozen=True)
class Conversation:
    model: str
    stream: bool
    messages: Sequence[ChatMessage]
    tools: Sequence[str]
    input_tokens: int
    declarations: Sequence[dict[str, Any]] = ()  # Each tool's `name`, `description` and `parameters`.

    @property
    def questions(self) -> list[str]:
        return [message.text for message in self.messages if message.role == "user"]

    @property
    def question(self) -> str:
        return next(reversed(self.questions), "")

    @property
    def results(self) -> list[ChatMessage]:
        """The tool results that have come back since the latest question."""
        asked = max((at for at, message in enumerate(self.messages) if message.role == "user"), default=0)
        return [message for message in self.messages[asked:] if message.answers]

    def call(self, tool: str, /, **arguments: Any) -> FunctionCall | None:
        """A call to `tool` under the name that it is offered by, or None if it is not on offer."""
        calls = (FunctionCall(name, arguments) for name in sorted(self.tools, key=len))
        return next((call for call in calls if call.is_for(tool)), None)

    def has_called(self, call: FunctionCall) -> bool:
        return any(message.answers == call for message in self.results)


def as_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError:
        value = text
    return value if isinstance(value, dict) else {"result": value}


def count_tokens(*texts: str) -> int:
    return sum(TOKENS_PER_MESSAGE + len(text) // CHARACTERS_PER_TOKEN for text in texts)


def output_text(reply: ModelOutput) -> str:
    """What the model generates: the answer, or the arguments of its call."""
    return reply if isinstance(reply, str) else json.dumps(reply.arguments)


def pieces(reply: ModelOutput) -> list[str]:
    """The reply as it is streamed, a word at a time."""
    return re.findall(r"\s*\S+|\s+", output_text(reply))
