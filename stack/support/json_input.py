"""JSON that someone else wrote: parse it, look inside it, and say what is wrong with it."""

import codecs
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

Json = dict[str, Any]  # A JSON object.

MAX_PROBLEMS_SHOWN = 10


def parse_json(content: bytes) -> Any:
    """This is stricter than the standard library: no NaN, no lone surrogates and no unbounded nesting."""
    return from_json(content, allow_inf_nan=False)


def without_bom(content: bytes) -> bytes:
    """Windows tools put this mark before the UTF-8 that they save."""
    return content.removeprefix(codecs.BOM_UTF8)


def dig(value: Any, *keys: str) -> Any:
    """What is under these keys in JSON of unknown shape, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def objects(value: Any) -> list[Json]:
    """The objects in what should be a JSON array of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def levels(document: Any) -> Iterator[list[Any]]:
    """The document itself, then the values directly inside it, then those inside them, and so on."""
    level = [document]
    while level:
        yield level
        containers = [value for value in level if isinstance(value, dict | list)]
        level = [
            inner for each in containers for inner in (each.values() if isinstance(each, dict) else each)
        ]


def field_problems(error: ValidationError) -> str:
    """Which fields are wrong and why, without pydantic's echo of the input."""
    found = error.errors(include_url=False, include_input=False)[:MAX_PROBLEMS_SHOWN]
    return "; ".join(f"{'.'.join(map(str, each['loc'])) or 'top level'}: {each['msg']}" for each in found)
