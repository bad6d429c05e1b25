import sqlite3
from contextlib import closing
from typing import TYPE_CHECKING, Any

from stack.launcher import Stack

if TYPE_CHECKING:
    import pandas


def query(stack: Stack, sql: str, *parameters: Any) -> "pandas.DataFrame":
    """Read the agent's database."""
    import pandas

    with closing(sqlite3.connect(f"{(stack.state / 'incidents.db').as_uri()}?mode=ro", uri=True)) as database:
        return pandas.read_sql_query(sql, database, params=parameters)
