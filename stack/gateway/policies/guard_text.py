"""The two views that prompt guards have of a request or a reply. They do not hold the same text."""

from collections.abc import Callable
from typing import Protocol, TypedDict

Edit = Callable[[str], str]


class Message(TypedDict):
    role: str
    content: str


class Texts(Protocol):
    def edit(self, change: Edit) -> None:
        """For a regex: put each piece of text through `change`. Tool results are left out."""

    def messages(self) -> list[Message]:
        """For a webhook: each message as plain text."""

    def replace(self, messages: list[Message]) -> None:
        """Take a webhook's masked messages. Raises ValueError if they do not fit."""
