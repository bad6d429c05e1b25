"""One line for each request, written when it ends."""

import asyncio
import json
import sys
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import pydantic_core

from stack.gateway.exchange import Exchange
from stack.gateway.telemetry.settings import AccessLogPolicy, Logging
from stack.support.access_text import as_text
from stack.support.service import Context


class AccessLog:
    """`logs/access.jsonl` is always JSON, because labs read it. `format: text` prints each line as well."""

    def __init__(self, settings: Logging, context: Context) -> None:
        self.policy = AccessLogPolicy()  # Each load of a config replaces it.
        # Every line has the level `info`, even a refusal's. So `level: warn` turns the whole log off.
        self._enabled = settings.level in ("trace", "debug", "info")
        self._prints = settings.format == "text"
        self._clock = context.clock
        self._file = (context.state / "logs" / "access.jsonl").open("ab", buffering=0)
        self._waiting: list[bytes] = []

    def write(self, exchange: Exchange, fields: dict[str, Any]) -> None:
        policy = self.policy
        if policy.filter or policy.add:
            _show_the_outcome(exchange, fields)
        if not self._enabled or (policy.filter and policy.filter.evaluate(exchange) is not True):
            return
        if policy.remove or policy.add:
            fields = _reshaped(fields, policy, exchange)
        second, fraction = divmod(self._clock.now(), 1)
        time = f"{_to_the_second(second)}.{int(fraction * 1e6):06}Z"
        line = {"level": "info", "time": time, "scope": "request", **fields}
        encoded = pydantic_core.to_json(line, inf_nan_mode="null", bytes_mode="base64", fallback=str)
        if not self._waiting:  # Requests that end in the same turn of the event loop share one write.
            asyncio.get_running_loop().call_soon(self.flush)
        self._waiting.append(encoded + b"\n")
        if self._prints:
            sys.stdout.write(as_text(json.loads(encoded) if policy.add else line, policy.add))

    def flush(self) -> None:
        lines, self._waiting = self._waiting, []
        if lines and not self._file.closed:
            self._file.write(b"".join(lines))

    def close(self) -> None:
        self.flush()
        self._file.close()


def _show_the_outcome(exchange: Exchange, fields: dict[str, Any]) -> None:
    """The log's expressions see the response, and the request as a `host` backend was sent it."""
    if "http.status" in fields:
        exchange.variables["response"] = {"code": fields["http.status"]}
    named = fields.get("endpoint", "").startswith("localhost:") and not exchange.keeps_authority
    if named and exchange.variables["backend"]["type"] == "static":
        exchange.authority = "localhost"


def _reshaped(fields: dict[str, Any], policy: AccessLogPolicy, exchange: Exchange) -> dict[str, Any]:
    """An added field replaces the standard one of its name, even when its expression has no value."""
    kept = {name: fields[name] for name in fields if name not in policy.remove and name not in policy.add}
    added = {name: expression.evaluate(exchange) for name, expression in policy.add.items()}
    return kept | {name: value for name, value in added.items() if value is not None}


@lru_cache(maxsize=1)
def _to_the_second(second: float) -> str:
    return f"{datetime.fromtimestamp(second, UTC):%Y-%m-%dT%H:%M:%S}"
