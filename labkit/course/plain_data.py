"""Everything that passes between an answer and its check is JSON, as it must be between processes."""

import json
from typing import Any

MAX_ANSWER_BYTES = 1_000_000


def as_json(value: Any, *, wants_dict: bool = False) -> Any:
    """A copy made of JSON's types. A pandas Series becomes its values, or with `wants_dict` a dict."""
    if _is_series(value) and not wants_dict:
        value = value.reset_index(drop=True)
    encoded = json.dumps(value, ensure_ascii=False, allow_nan=False, default=_from_pandas).encode()
    if len(encoded) > MAX_ANSWER_BYTES:
        raise ValueError(f"it is over {MAX_ANSWER_BYTES:,} bytes")
    return json.loads(encoded)


def _from_pandas(value: Any) -> Any:
    """Recognises an object by its methods, so that no check has to import pandas or numpy."""
    if hasattr(value, "notna") and hasattr(value, "to_dict"):
        value = value.astype(object).where(value.notna(), None)  # pandas stores a missing value as NaN.
        if not _is_series(value):
            return value.to_dict("records")
        if len(value) and all(isinstance(label, str) for label in value.index):
            return value.to_dict()
    if getattr(value, "ndim", 0) and getattr(getattr(value, "dtype", None), "kind", "") == "f":
        missing, value = value != value, value.astype(object)  # So does an array of numpy.
        value[missing] = None
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")


def _is_series(value: Any) -> bool:
    return hasattr(value, "reset_index") and getattr(value, "ndim", None) == 1
