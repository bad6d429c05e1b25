"""The database that holds the world and the audit log, and the store for an agent's tasks and sessions."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from stack.support.database import connect

DATABASE = "incidents.db"
SCHEMA_VERSION = 1
_WORLD, _STORE, _SEED = (
    Path(__file__).with_name(name).read_text("utf-8") for name in ("schema.sql", "store.sql", "seed.sql")
)
# The first release lacks this table, and ignores it. So adding it to a file needs no new schema version.
_TASK_REPLICAS = """CREATE TABLE IF NOT EXISTS task_replicas (
    task_id TEXT PRIMARY KEY REFERENCES tasks ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    replica TEXT NOT NULL  -- The replica that took the task's latest message.
)"""


def open_database(path: Path, *, read_only: bool = False) -> AbstractContextManager[sqlite3.Connection]:
    """Rows come back as dicts."""
    return _open(path, "\n".join([_WORLD, _STORE, _SEED]), read_only=read_only)


@contextmanager
def open_store(path: Path, world: Path) -> Iterator[sqlite3.Connection]:
    """One connection to the tasks and sessions at `path`, and to the world. The two may be one file."""
    with open_database(world) if path == world else _open(path, _STORE) as db:
        db.execute(_TASK_REPLICAS)
        if path != world:
            with open_database(world):  # This creates the file, or refuses one in another format.
                # SQLite looks for a table in the store first, and then in the attached file.
                db.execute("ATTACH ? AS world", [str(world)])
            db.execute("PRAGMA world.synchronous = NORMAL")
        yield db


@contextmanager
def _open(path: Path, schema: str, *, read_only: bool = False) -> Iterator[sqlite3.Connection]:
    with closing(connect(path, schema, SCHEMA_VERSION, read_only=read_only)) as db:
        db.row_factory = _as_dict
        db.execute("PRAGMA foreign_keys = ON")
        # With a write-ahead log, a commit that skips the disk flush still survives `kill -9`.
        # A power cut can lose the last few commits, but never half of one.
        db.execute("PRAGMA synchronous = NORMAL")
        yield db


def _as_dict(cursor: sqlite3.Cursor, row: tuple[Any, ...]) -> dict[str, Any]:
    return {column[0]: value for column, value in zip(cursor.description, row, strict=True)}
