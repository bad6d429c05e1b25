"""The JSON that a task can hold and give back, whether a caller, the model or a tool wrote it."""

import sys
from typing import Any

from a2a.utils.errors import InvalidRequestError, JSONParseError

from stack.support.json_input import levels, parse_json, without_bom

MAX_NESTING = 24  # Each level is up to three of protobuf's, which stops at 100.
MAX_VALUES = 10_000


def read_json(data: bytes) -> Any:
    """Unlike the standard parser, this refuses NaN and lone surrogates, which protobuf cannot write."""
    try:
        document = parse_json(without_bom(data))
    except ValueError:
        raise JSONParseError from None
    seen = 0
    for depth, level in enumerate(levels(document)):
        if depth == MAX_NESTING:
            raise InvalidRequestError(f"The JSON is nested more than {MAX_NESTING} levels deep.")
        if (seen := seen + len(level)) > MAX_VALUES:
            raise InvalidRequestError(f"The JSON holds more than {MAX_VALUES} values.")
        if any(isinstance(value, int | float) and abs(value) > sys.float_info.max for value in level):
            raise InvalidRequestError("The JSON holds a number that is too large.")
    return document
