"""The database that holds the world, and the agent's tasks, sessions and audit log."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from stack.support.database import connect

DATABASE = "incidents.db"
SCHEMA_VERSION = 1
_SCHEMA = "\n".join(Path(__file__).with_name(name).read_text("utf-8") for name in ("schema.sql", "seed.sql"))


@contextmanager
def open_database(path: Path, *, read_only: bool = False) -> Iterator[sqlite3.Connection]:
    """Rows come back as dicts."""
    with closing(connect(path, _SCHEMA, SCHEMA_VERSION, read_only=read_only)) as db:
        db.row_factory = _as_dict
        db.execute("PRAGMA foreign_keys = ON")
        # With a write-ahead log, a commit that skips the disk flush still survives `kill -9`.
        # A power cut can lose the last few commits, but never half of one.
        db.execute("PRAGMA synchronous = NORMAL")
        yield db


def _as_dict(cursor: sqlite3.Cursor, row: tuple[Any, ...]) -> dict[str, Any]:
    return {column[0]: value for column, value in zip(cursor.description, row, strict=True)}
