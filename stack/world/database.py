"""Open the database, creating it if this service is the first to need it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from stack.errors import StackError

DATABASE = "incidents.db"
SCHEMA_VERSION = 1
_SCRIPTS = [Path(__file__).with_name(name).read_text("utf-8") for name in ("schema.sql", "seed.sql")]


@contextmanager
def open_database(path: Path, *, read_only: bool = False) -> Iterator[sqlite3.Connection]:
    """Rows come back as dicts. Each statement commits by itself unless it is inside `transaction`."""
    _create_if_missing(path)
    uri = f"{path.resolve().as_uri()}?mode={'ro' if read_only else 'rw'}"
    with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as db:
        db.row_factory = _as_dict
        db.execute("PRAGMA foreign_keys = ON")
        # With a write-ahead log, a commit that skips the disk flush still survives `kill -9`.
        # A power cut can lose the last few commits, but never half of one.
        db.execute("PRAGMA synchronous = NORMAL")
        yield db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """All of the block's statements or none. Never await inside: the connection is shared."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def _create_if_missing(path: Path) -> None:
    remedy = "Move it away, or use another state folder."
    try:
        with FileLock(f"{path}.lock", poll_interval=0.005), closing(sqlite3.connect(path)) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                db.execute("PRAGMA journal_mode = WAL")  # Readers and the writer never wait for each other.
                stamp = f"PRAGMA user_version = {SCHEMA_VERSION};"
                db.executescript("\n".join(["BEGIN;", *_SCRIPTS, stamp, "COMMIT;"]))
            elif version != SCHEMA_VERSION:
                raise StackError(f"{path} has schema version {version}, not {SCHEMA_VERSION}. {remedy}")
    except sqlite3.DatabaseError as error:
        raise StackError(f"Cannot open {path}: {error}. {remedy}") from None


def _as_dict(cursor: sqlite3.Cursor, row: tuple[Any, ...]) -> dict[str, Any]:
    return {column[0]: value for column, value in zip(cursor.description, row, strict=True)}
