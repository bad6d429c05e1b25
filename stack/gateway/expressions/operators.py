"""What CEL's operators do in agentgateway, which is not always what the CEL specification says."""

import math
import operator
from collections.abc import Callable
from typing import Any

from stack.gateway.expressions.values import (
    RANGES,
    Key,
    Missing,
    NoValue,
    Uint,
    View,
    as_key,
    expect,
    in_range,
    whole,
)

Binary = Callable[[Any, Any], Any]
_NUMBERS = (int, Uint, float)


def equal(left: Any, right: Any) -> bool:
    """Values of different types are not equal, and that is no error. Only numbers compare across types."""
    kind = type(left)
    if kind is not type(right) or isinstance(left, View):
        if isinstance(left, View) or isinstance(right, View):
            return equal(whole(left), whole(right))
        return kind in _NUMBERS and type(right) in _NUMBERS and operator.eq(*_alike(left, right))
    if kind is list:
        return len(left) == len(right) and all(map(equal, left, right))
    if kind is dict:
        return len(left) == len(right) and all(
            (found := _key_in(right, key)) is not None and equal(item, right[found])
            for key, item in left.items()
        )
    return left == right


def _alike(left: Any, right: Any) -> tuple[Any, Any]:
    return (float(left), float(right)) if float in (type(left), type(right)) else (left, right)


def _ordering(compare: Binary) -> Binary:
    def apply(left: Any, right: Any) -> bool:
        if type(left) in _NUMBERS and type(right) in _NUMBERS:
            if math.isnan(left) or math.isnan(right):
                raise NoValue
            return compare(*_alike(left, right))
        if type(left) is not type(right) or type(left) not in (str, bool, type(None)):
            raise NoValue
        return compare(0, 0) if left is None else compare(left, right)

    return apply


def _arithmetic(on_integers: Binary, on_others: Binary, others: tuple[type, ...] = (float,)) -> Binary:
    """Both sides must have the same type, so `1 + 1u` and `1 + 1.0` are errors. So is an overflow."""

    def apply(left: Any, right: Any) -> Any:
        kind = type(left)
        expect(kind, right)
        if kind in RANGES:
            return in_range(kind, on_integers(left, right))
        if kind not in others:
            raise NoValue
        return on_others(left, right)

    return apply


def _quotient(left: int, right: int) -> int:
    """Rounds towards zero. Python's `//` rounds down."""
    if right == 0 or (left, right) == (RANGES[int].start, -1):
        raise NoValue
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _remainder(left: int, right: int) -> int:
    return left - right * _quotient(left, right)


def _divide(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def negative(value: Any) -> Any:
    if type(value) is float:
        return -value
    return value if expect(int, value) == RANGES[int].start else -value  # The lowest int has no opposite.


def is_in(item: Any, container: Any) -> bool:
    if isinstance(container, View) and type(item) is str:
        try:
            container.field(item)
        except Missing:
            pass
        else:
            return True
    container = whole(container)
    if type(container) is list:
        return any(equal(item, other) for other in container)
    if type(container) is dict:
        return isinstance(item, str | int) and as_key(item) in container
    return expect(str, item) in expect(str, container)  # On text, `in` looks for a part of it.


def field(value: Any, name: str) -> Any:
    if isinstance(value, View):
        return value.field(name)
    if type(value) is dict and name in value:
        return value[name]
    raise Missing


def index(value: Any, position: Any) -> Any:
    if isinstance(value, View) and type(position) is str:
        return value.field(position)
    value = whole(value)
    if type(value) is list and type(position) in RANGES and 0 <= position < len(value):
        return value[position]
    if type(value) is dict:
        if (key := _key_in(value, as_key(position))) is None:
            raise Missing
        return value[key]
    raise Missing if type(value) is str and type(position) is int else NoValue


def _key_in(mapping: dict[Any, Any], key: str | Key) -> str | Key | None:
    """`1` finds the key `1u`, and `1u` finds `1`."""
    if isinstance(key, Key) and key not in mapping and key.kind is not bool:
        key = Key(Uint if key.kind is int else int, key.value)
    return key if key in mapping else None


BINARY: dict[str, Binary] = {
    "==": equal,
    "!=": lambda left, right: not equal(left, right),
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
    "+": _arithmetic(operator.add, operator.add, (float, str, list)),
    "-": _arithmetic(operator.sub, operator.sub),
    "*": _arithmetic(operator.mul, operator.mul),
    "/": _arithmetic(_quotient, _divide),
    "%": _arithmetic(_remainder, _remainder, ()),
}
