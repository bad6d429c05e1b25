"""Reads the agent's database."""

import sqlite3
from contextlib import AbstractContextManager, closing
from typing import TYPE_CHECKING, Any

from stack.launcher import Stack

if TYPE_CHECKING:
    import pandas


def connect(stack: Stack) -> AbstractContextManager[sqlite3.Connection]:
    """A read-only connection, for a `with` block."""
    return closing(sqlite3.connect(f"{(stack.state / 'incidents.db').as_uri()}?mode=ro", uri=True))


def query(stack: Stack, sql: str, *parameters: Any) -> "pandas.DataFrame":
    import pandas

    with connect(stack) as database:
        return pandas.read_sql_query(sql, database, params=parameters)
