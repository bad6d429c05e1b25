"""Finds the mappings in a gateway config, whatever shape the rest of it has."""

from collections.abc import Iterator
from typing import Any

Place = tuple[str | int, ...]  # The keys and indexes that lead to a value.
Found = Iterator[tuple[Place, dict[str, Any]]]


def sections(data: Any, *paths: str) -> Found:
    """The mappings at these dotted paths, in which `*` stands for every key or index."""
    for path in paths:
        found: list[tuple[Place, Any]] = [((), data)]
        for step in path.split("."):
            found = [
                ((*place, key), inner)
                for place, value in found
                for key, inner in _entries(value)
                if step in ("*", key)
            ]
        yield from ((place, value) for place, value in found if isinstance(value, dict))


def every_section(data: Any, place: Place = ()) -> Found:
    if isinstance(data, dict):
        yield place, data
    for key, inner in _entries(data):
        yield from every_section(inner, (*place, key))


def _entries(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list) else []
