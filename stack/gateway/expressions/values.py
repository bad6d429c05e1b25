"""CEL's values. Each is the Python value that you would expect, apart from the classes here.

Python counts `True` and `Uint(1)` as integers and CEL does not, so this package asks `type(value) is int`.
"""

import base64
from collections.abc import Iterable
from typing import Any, NamedTuple


class NoValue(Exception):
    """An error in CEL. It passes through most operators, and makes a rule false."""


class Missing(NoValue):
    """The error for a key or a variable that is not there. It is the only one that `default()` catches."""


class Undecided(Exception):
    """We cannot tell what agentgateway would answer. This must never count as false, as a `NoValue` does."""


TOO_MUCH_WORK = "an expression needs more work than the lab's gateway allows"


class Uint(int):
    __slots__ = ()


class Type(NamedTuple):
    name: str


class Key(NamedTuple):
    """A map's key that is not text. In CEL, `1`, `1u` and `true` are three keys."""

    kind: type
    value: int


class View:
    """Part of a request, read one field at a time. A field can differ from its entry in the whole."""

    __slots__ = ()

    def field(self, name: str) -> Any:
        raise Missing

    def whole(self) -> Any:
        raise NotImplementedError


RANGES: dict[type, range] = {int: range(-(2**63), 2**63), Uint: range(2**64)}
TYPE_NAMES: dict[type, str] = {
    bool: "bool",
    int: "int",
    Uint: "uint",
    float: "double",
    str: "string",
    bytes: "bytes",
    list: "list",
    dict: "map",
    type(None): "null_type",
    Type: "type",
}


def whole(value: Any) -> Any:
    return value.whole() if isinstance(value, View) else value


def without_views(value: Any) -> Any:
    value = whole(value)
    if type(value) is list:
        return [without_views(item) for item in value]
    if type(value) is dict:
        return {key: without_views(item) for key, item in value.items()}
    return value


def expect(kind: type, value: Any) -> Any:
    if type(value) is not kind:
        raise NoValue
    return value


def in_range(kind: type, number: int) -> Any:
    if number not in RANGES[kind]:
        raise NoValue
    return kind(number)


def as_key(value: Any) -> str | Key:
    if type(value) is str:
        return value
    if isinstance(value, int):
        return Key(type(value), value)
    raise NoValue


def members(value: Any) -> Iterable[Any]:
    """What a macro visits: the items of a list, or the keys of a map."""
    if type(value) is dict:
        return (key if type(key) is str else key.value for key in value)
    return expect(list, value)


def as_json(value: Any) -> Any:
    match value := whole(value):
        case list():
            return [as_json(item) for item in value]
        case dict():
            names = (key if type(key) is str else str(key).lower() for key in members(value))
            return dict(zip(names, map(as_json, value.values()), strict=True))
        case bytes():
            return base64.b64encode(value).decode()
        case Type():
            return value.name
        case Uint():
            return int(value)
    return value
