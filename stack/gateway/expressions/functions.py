"""CEL's functions, as agentgateway has them."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from stack.gateway.exchange import dump_json
from stack.gateway.expressions.operators import is_in
from stack.gateway.expressions.values import (
    RANGES,
    TOO_MUCH_WORK,
    TYPE_NAMES,
    NoValue,
    Type,
    Uint,
    Undecided,
    as_json,
    as_key,
    expect,
    in_range,
)
from stack.gateway.regexes import matcher

MAX_TEXT = 1_000_000  # Characters in a text that a function makes.
WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_INTEGER = re.compile(r"([+-]?)0*([0-9]{1,20})")
_DOUBLE = re.compile(r"[+-]?(inf|infinity|nan|(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?)", re.ASCII | re.IGNORECASE)


class Function(NamedTuple):
    apply: Callable[..., Any]
    parameters: tuple[Callable[[Any], Any], ...]  # Each checks one argument. The first is `x` in `x.f()`.
    optional: int = 0  # How many of the last ones may be left out.
    forms: tuple[str, ...] = ("method",)  # A method is written `x.f()`, and a function `f(x)`.


def _any(value: Any) -> Any:
    return value


_text = partial(expect, str)
_list = partial(expect, list)


def _count(value: Any) -> int:
    if type(value) not in RANGES:
        raise NoValue
    return in_range(int, int(value))


def _position(value: Any) -> int:
    if type(value) not in RANGES or value < 0:
        raise NoValue
    return int(value)


def _check_length(length: int) -> None:
    if length > MAX_TEXT:
        raise Undecided(TOO_MUCH_WORK)


def _size(value: Any) -> int:
    if type(value) not in (str, bytes, list, dict):
        raise NoValue
    return len(value.encode() if type(value) is str else value)  # Bytes, not characters.


def _contains(container: Any, item: Any) -> bool:
    if type(container) in (str, bytes):
        return type(item) is type(container) and item in container
    if type(container) is dict:
        return as_key(item) in container
    return is_in(item, _list(container))


def _text_test(test: Callable[[str, str], bool]) -> Function:
    """Given anything but text, agentgateway tests the argument against itself: `[].endsWith("a")` is true."""
    return Function(lambda text, other: test(text if type(text) is str else other, other), (_any, _text))


def _matches(text: str, pattern: str) -> bool:
    try:
        return matcher(pattern)(text)
    except ValueError:
        raise NoValue from None


def _string(value: Any) -> str:
    if type(value) is bytes:
        return value.decode(errors="replace")
    if type(value) is float:
        if not math.isfinite(value):
            return "NaN" if math.isnan(value) else str(value)
        return f"{Decimal(repr(value)):f}".removesuffix(".0")  # Never with an exponent.
    if isinstance(value, int):
        return str(value).lower()
    return value.name if type(value) is Type else _text(value)


def _integer(kind: type, value: Any) -> int:
    bounds = RANGES[kind]
    if type(value) is str and (found := _INTEGER.fullmatch(value)) and not (kind is Uint and found[1] == "-"):
        return in_range(kind, int(found[1] + found[2]))
    if type(value) is float and not (value < bounds.start or value > bounds.stop):
        return kind(0 if math.isnan(value) else min(int(value), bounds.stop - 1))
    if type(value) in RANGES:
        return in_range(kind, int(value))
    raise NoValue


def _double(value: Any) -> float:
    if type(value) in (int, Uint, float) or _DOUBLE.fullmatch(_text(value)):
        return float(value)
    raise NoValue


def _to_json(value: Any) -> str:
    text = dump_json(as_json(value)).decode()
    _check_length(len(text))
    return text


def _split(text: str, separator: str, most: int = -1) -> list[str]:
    if most == 0:
        return []
    if separator:
        return text.split(separator, most - 1 if most > 0 else -1)
    pieces = ["", *text, ""]
    return [*pieces[: most - 1], "".join(pieces[most - 1 :])] if 0 < most < len(pieces) else pieces


def _join(items: list[Any], separator: str = "") -> str:
    _check_length(sum(len(_text(item)) + len(separator) for item in items))
    return separator.join(items)


def _replace(text: str, old: str, new: str, most: int = -1) -> str:
    times = text.count(old) if most < 0 else min(most, text.count(old))
    _check_length(len(text) + times * (len(new) - len(old)))
    return text.replace(old, new, times)


def _substring(text: str, start: int, end: int | None = None) -> str:
    if start > (len(text) if end is None else end):
        raise NoValue
    return text[start:end]


def _index_of(text: str, part: str, start: int = 0) -> int:
    return text.find(part, start) if start < len(text) else -1


_EITHER = ("function", "method")
FUNCTIONS = {
    "size": Function(_size, (_any,), forms=_EITHER),
    "type": Function(lambda value: Type(TYPE_NAMES[type(value)]), (_any,), forms=_EITHER),
    "string": Function(_string, (_any,), forms=_EITHER),
    "int": Function(partial(_integer, int), (_any,), forms=_EITHER),
    "uint": Function(partial(_integer, Uint), (_any,), forms=_EITHER),
    "double": Function(_double, (_any,), forms=_EITHER),
    "bytes": Function(str.encode, (_text,), forms=("function",)),
    "toJson": Function(_to_json, (_any,), forms=("function",)),
    "contains": Function(_contains, (_any, _any)),
    "startsWith": _text_test(str.startswith),
    "endsWith": _text_test(str.endswith),
    "matches": _text_test(_matches),
    "lowerAscii": Function(lambda text: text.encode().lower().decode(), (_text,)),
    "upperAscii": Function(lambda text: text.encode().upper().decode(), (_text,)),
    "trim": Function(lambda text: text.strip(WHITE_SPACE), (_text,)),
    "split": Function(_split, (_text, _text, _count), optional=1),
    "join": Function(_join, (_list, _text), optional=1),
    "replace": Function(_replace, (_text, _text, _text, _count), optional=1),
    "substring": Function(_substring, (_text, _position, _position), optional=1),
    "indexOf": Function(_index_of, (_text, _text, _position), optional=1),
}
