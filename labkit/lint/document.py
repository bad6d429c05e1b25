"""The values of a config. Each knows its place, so that a finding can name its line."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Node:
    """A key that is missing or null gives a node that is false."""

    value: Any = field(compare=False, repr=False)  # It may hold a secret.
    place: Place = ()

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> "Node":
        return Node(self.value.get(key) if isinstance(self.value, dict) else None, (*self.place, key))

    @property
    def text(self) -> str:
        if isinstance(self.value, bool):
            return str(self.value).lower()
        return str(self.value) if isinstance(self.value, str | int) else ""

    @property
    def is_variable(self) -> bool:
        """Its value is known only when the gateway starts, so no check judges it."""
        return self.text.startswith("$")

    def items(self) -> list["Node"]:
        if not self._is(list, "a list"):
            return []
        return [Node(item, (*self.place, at)) for at, item in enumerate(self.value)]

    def entries(self) -> dict[str, "Node"]:
        if not self._is(dict, "keys and values"):
            return {}
        return {str(key): Node(value, (*self.place, str(key))) for key, value in self.value.items()}

    def section(self) -> "Node":
        """This node, which must hold keys and values if it holds anything."""
        self._is(dict, "keys and values")
        return self

    def sections(self) -> list["Node"]:
        return [item.section() for item in self.items()]

    def one_or_more(self) -> list["Node"]:
        return self.items() if isinstance(self.value, list) else [self] if self else []

    def descendants(self) -> Iterator["Node"]:
        if isinstance(self.value, list | dict):
            for child in self.items() if isinstance(self.value, list) else self.entries().values():
                yield child
                yield from child.descendants()

    def _is(self, kind: type, name: str) -> bool:
        if self and not self.is_variable and not isinstance(self.value, kind):
            raise Unreadable(self, f"this must be {name}")
        return isinstance(self.value, kind)


class Unreadable(Exception):
    """To skip such a part would be to call it safe."""

    def __init__(self, node: Node, problem: str) -> None:
        self.node = node
        self.problem = problem
