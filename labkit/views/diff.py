import json
import re
from collections.abc import Iterator
from typing import Any

from labkit.views.base import View, folded
from labkit.views.tables import table

_ABSENT = "(absent)"


def json_diff(
    before: Any, after: Any, names: tuple[str, str] = ("before", "after"), pin: tuple[str, ...] = ()
) -> View:
    """Two JSON documents, field by field. Equal fields are folded away, except those named in `pin`."""
    rows = [
        {"field": path, "": "same" if left == right else "changed", names[0]: left, names[1]: right}
        for path, left, right in _pairs(before, after)
    ]
    shown = [row for row in rows if row[names[0]] != row[names[1]] or _without_indexes(row["field"]) in pin]
    rest = [{"field": row["field"], "both": row[names[0]]} for row in rows if row not in shown]
    view = table(shown, mark=lambda row: row[names[0]] != row[names[1]])
    return view + folded(f"{len(rest)} more fields, all the same", table(rest)) if rest else view


def changed_fields(before: Any, after: Any) -> set[str]:
    """Paths such as `skills[].id` at which two JSON documents differ."""
    return {_without_indexes(path) for path, left, right in _pairs(before, after) if left != right}


def _without_indexes(path: str) -> str:
    return re.sub(r"\[\d+\]", "[]", path)


def _pairs(before: Any, after: Any) -> list[tuple[str, str, str]]:
    left, right = dict(_leaves(before, "")), dict(_leaves(after, ""))
    return [(path, left.get(path, _ABSENT), right.get(path, _ABSENT)) for path in left | right]


def _leaves(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from _leaves(item, f"{path}[{index}]")
    else:
        yield path, json.dumps(value, ensure_ascii=False)
