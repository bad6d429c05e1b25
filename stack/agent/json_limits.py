"""The JSON that a task can hold and give back, whether a caller, the model or a tool wrote it."""

import codecs
import sys
from typing import Any

from a2a.utils.errors import InvalidRequestError, JSONParseError
from pydantic_core import from_json

MAX_NESTING = 24  # Each level is up to three of protobuf's, which stops at 100.
MAX_VALUES = 10_000


def read_json(data: bytes) -> Any:
    """Unlike the standard parser, this refuses NaN and half a surrogate pair, which protobuf cannot write."""
    try:
        document = from_json(data.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError:
        raise JSONParseError from None
    level, seen = [document], 0
    for _ in range(MAX_NESTING):
        if (seen := seen + len(level)) > MAX_VALUES:
            raise InvalidRequestError(f"The JSON holds more than {MAX_VALUES} values.")
        if any(isinstance(value, int | float) and abs(value) > sys.float_info.max for value in level):
            raise InvalidRequestError("The JSON holds a number that is too large.")
        level = [child for value in level for child in _children(value)]
    if level:
        raise InvalidRequestError(f"The JSON is nested more than {MAX_NESTING} levels deep.")
    return document


def _children(value: Any) -> Any:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
