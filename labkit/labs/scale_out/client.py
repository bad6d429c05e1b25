"""How a replica talks to the lab's database server."""

from functools import cache
from typing import Any

import httpx


def sql(database: str, statement: str, *values: Any) -> dict[str, Any]:
    """Runs one statement. The result has its `rows`, as dicts, and the number of rows that it `changed`."""
    reply = _client().post(database, json=[statement, values])
    if reply.is_error:
        raise RuntimeError(reply.text)
    return dict(reply.json())


@cache
def _client() -> httpx.Client:
    return httpx.Client(verify=False, trust_env=False, timeout=60)  # Plain HTTP needs no certificates.
