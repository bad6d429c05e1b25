"""The access log's text format, which both gateways print."""

import json
from collections.abc import Container, Mapping
from typing import Any

_HEAD = ("level", "time", "scope")
_ALWAYS_QUOTED = ("error", "mcp.error.message")


def as_text(line: Mapping[str, Any], added: Container[str]) -> str:
    """`added` names the fields that the config adds. Their values are written as JSON."""
    pairs = (
        f"{name}={_written(value, name in added or name in _ALWAYS_QUOTED)}"
        for name, value in line.items()
        if name not in _HEAD
    )
    return f"{line['time']}\tinfo\trequest {' '.join(pairs)}\n"


def _written(value: object, quoted: bool) -> str:
    """Other text is quoted if need be, so that a caller's words cannot pass for another field or line."""
    text = str(value)
    if not quoted and text.isprintable() and " " not in text and '"' not in text:
        return text
    return json.dumps(value, ensure_ascii=not text.isprintable())
