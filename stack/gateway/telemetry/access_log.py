"""One line for each request, written when it ends."""

import asyncio
import json
import sys
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import pydantic_core

from stack.gateway.exchange import Exchange
from stack.gateway.telemetry.settings import Logging
from stack.support.service import Context


class AccessLog:
    """`logs/access.jsonl` is always JSON, because labs read it. `format: text` prints each line as well."""

    def __init__(self, settings: Logging, context: Context) -> None:
        self._settings = settings
        self._clock = context.clock
        self._file = (context.state / "logs" / "access.jsonl").open("ab", buffering=0)
        self._waiting: list[bytes] = []

    def write(self, exchange: Exchange, fields: dict[str, Any]) -> None:
        settings = self._settings
        level = "error" if "error" in fields else "info"
        if level == "info" and settings.level in ("warn", "error"):
            return
        if "http.status" in fields:
            exchange.variables["response"] = {"code": fields["http.status"]}
        if settings.filter and not settings.filter.holds(exchange):
            return
        second, fraction = divmod(self._clock.now(), 1)
        time = f"{_to_the_second(second)}.{int(fraction * 1e6):06}Z"
        line = {"level": level, "time": time, "scope": "request", **fields}
        for name in settings.fields.remove:
            line.pop(name, None)
        for name, expression in settings.fields.add.items():
            if (value := expression.evaluate(exchange)) is not None:
                line[name] = value
        if not self._waiting:  # Requests that end in the same turn of the event loop share one write.
            asyncio.get_running_loop().call_soon(self.flush)
        self._waiting.append(
            pydantic_core.to_json(line, inf_nan_mode="null", bytes_mode="base64", fallback=str) + b"\n"
        )
        if settings.format == "text":
            pairs = (
                f"{name}={_as_text(value)}"
                for name, value in line.items()
                if name not in ("level", "time", "scope")
            )
            sys.stdout.write(f"{time}\t{level}\trequest {' '.join(pairs)}\n")

    def flush(self) -> None:
        lines, self._waiting = self._waiting, []
        if lines and not self._file.closed:
            self._file.write(b"".join(lines))

    def close(self) -> None:
        self.flush()
        self._file.close()


@lru_cache(maxsize=1)
def _to_the_second(second: float) -> str:
    return f"{datetime.fromtimestamp(second, UTC):%Y-%m-%dT%H:%M:%S}"


def _as_text(value: object) -> str:
    """Quoted if need be, so that a caller's text cannot pass for another field or another line."""
    text = str(value)
    return text if text.isprintable() and " " not in text and '"' not in text else json.dumps(text)
