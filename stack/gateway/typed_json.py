"""JSON as agentgateway reads it: the keys that it knows must have the right type, and it writes them anew."""

import json
from collections import Counter
from itertools import islice
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from stack.support.json_input import Json, field_problems, levels, parse_json

MAX_DEPTH = 127

T = TypeVar("T")
Omittable = Annotated[T | None, Field(exclude_if=lambda value: value is None)]  # A null here is dropped.


class Shape(BaseModel, extra="allow", strict=True, defer_build=True):
    """A JSON object. Its known keys are written first, and the others follow unchanged."""

    @classmethod
    def read(cls, value: Any) -> Json:
        """Raises ValueError with the cause."""
        try:
            return cls.model_validate(value).model_dump()
        except ValidationError as error:
            first = error.errors()[0]
            missing = first["type"] == "missing"
            raise ValueError(
                f"missing field `{first['loc'][-1]}`" if missing else field_problems(error)
            ) from None

    @classmethod
    def fits(cls, value: Any) -> bool:
        try:
            cls.model_validate(value)
        except ValidationError:
            return False
        return True


def parse(content: bytes) -> Any:
    """Also refuses a repeated key, because two readers might each take a different one of its values."""
    value = parse_json(content)
    if content.count(b"[") + content.count(b"{") > MAX_DEPTH:
        deepest = next(islice(levels(value), MAX_DEPTH, None), ())
        if any(isinstance(one, dict | list) for one in deepest):
            raise ValueError("recursion limit exceeded")
    _KEY_CHECKER.decode(content.decode())
    return value


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise ValueError(f"duplicate field `{Counter(key for key, _ in pairs).most_common(1)[0][0]}`")


_KEY_CHECKER = json.JSONDecoder(object_pairs_hook=_refuse_repeats)
