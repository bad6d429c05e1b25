"""The text that prompt guards read and mask."""

from dataclasses import dataclass
from typing import Any


@dataclass
class Text:
    """One piece of text inside a JSON body. Setting `value` changes the body."""

    role: str
    holder: dict[str, Any]
    key: str

    @property
    def value(self) -> str:
        return self.holder[self.key]

    @value.setter
    def value(self, value: str) -> None:
        self.holder[self.key] = value
