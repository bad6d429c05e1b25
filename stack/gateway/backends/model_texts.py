"""Where the two OpenAI APIs keep their text. No guard sees a tool call's arguments, or `instructions`."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from stack.gateway.policies.guard_text import Edit, Message
from stack.support.json_input import Json, dig, objects

_RESPONSES_ROLES = ("user", "assistant", "system", "developer")


@dataclass
class ChatPrompt:
    body: Json

    def edit(self, change: Edit) -> None:
        for message in self.body["messages"]:
            if message["role"] != "tool":
                _edit_content(message, change, " ", lambda part: "text" in part)

    def messages(self) -> list[Message]:
        """A tool's result is among these."""
        return [Message(role=one["role"], content=_chat_text(one)) for one in self.body["messages"]]

    def replace(self, messages: list[Message]) -> None:
        self.body["messages"] = messages  # Images, tool calls and their ids are lost.


@dataclass
class ChatAnswer:
    body: Json

    def edit(self, change: Edit) -> None:
        for message in self._answers():
            if "content" in message:
                message["content"] = change(message["content"])

    def messages(self) -> list[Message]:
        return [Message(role=one.get("role", ""), content=one.get("content", "")) for one in self._answers()]

    def replace(self, messages: list[Message]) -> None:
        for choice, masked in zip(self.body["choices"], messages, strict=True):
            choice["message"] = {"content": None} | choice["message"] | {"content": masked["content"]}

    def _answers(self) -> list[Json]:
        return [choice["message"] for choice in self.body["choices"]]


@dataclass
class ResponsesPrompt:
    """Here a tool's result is an item with no role, so no guard of either kind sees it."""

    body: Json

    def edit(self, change: Edit) -> None:
        if isinstance(self.body["input"], str):
            self.body["input"] = change(self.body["input"])
        for item in objects(self.body["input"]):
            if "role" in item:
                _edit_content(item, change, "\n", _is_text)

    def messages(self) -> list[Message]:
        if isinstance(self.body["input"], str):
            return [Message(role="user", content=self.body["input"])]
        return [
            Message(role=item["role"], content=_responses_text(item))
            for item in objects(self.body["input"])
            if item.get("role") in _RESPONSES_ROLES and isinstance(item.get("content"), str | list)
        ]

    def replace(self, messages: list[Message]) -> None:
        self.body["input"] = [_input_item(message) for message in messages]


@dataclass
class ResponsesAnswer:
    body: Json

    def edit(self, change: Edit) -> None:
        for part in (part for item in self._answers() for part in item["content"] if _is_text(part)):
            part["text"] = change(part["text"])

    def messages(self) -> list[Message]:
        return [Message(role="assistant", content=_responses_text(item)) for item in self._answers()]

    def replace(self, messages: list[Message]) -> None:
        for item, masked in zip(self._answers(), messages, strict=True):
            part: Json = {
                "type": "output_text",
                "annotations": [],
                "logprobs": None,
                "text": masked["content"],
            }
            item["content"] = [part]

    def _answers(self) -> list[Json]:
        return [item for item in self.body["output"] if item["type"] == "message"]


def _edit_content(message: Json, change: Edit, separator: str, is_text: Callable[[Any], bool]) -> None:
    """Text parts that are neighbours are read as one text, so a caller cannot split a phrase over two."""
    content = message.get("content")
    if isinstance(content, str):
        message["content"] = change(content)
    elif isinstance(content, list):
        message["content"] = []
        for are_texts, group in groupby(content, is_text):
            parts = list(group)
            if are_texts:
                text = separator.join(part["text"] for part in parts)
                if (changed := change(text)) != text:
                    parts = [parts[-1] | {"text": changed}]
            message["content"] += parts


def _chat_text(message: Json) -> str:
    if isinstance(content := message.get("content", ""), str):
        return content
    texts = [part["text"] for part in content if "text" in part]
    first = next((index for index, text in enumerate(texts) if text), len(texts))
    return " ".join(texts[first:])


def _is_text(part: Any) -> bool:
    return dig(part, "type") in ("input_text", "output_text") and isinstance(part.get("text"), str)


def _responses_text(item: Json) -> str:
    content = item["content"]
    return (
        content if isinstance(content, str) else "\n".join(one["text"] for one in filter(_is_text, content))
    )


def _input_item(message: Message) -> Json:
    if message["role"] == "assistant":
        return {"type": "message", **message}
    role = message["role"] if message["role"] in _RESPONSES_ROLES else "user"
    return {"type": "message", "content": [{"type": "input_text", "text": message["content"]}], "role": role}
