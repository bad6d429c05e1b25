"""Open a service's SQLite file. The first to need it creates it; a file in another format is refused."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from stack.support.errors import StackError


def connect(path: Path, schema: str, version: int, *, read_only: bool = False) -> sqlite3.Connection:
    """A connection on which each statement commits by itself, unless it is inside `transaction`."""
    try:
        _create_if_missing(path, schema, version)
    except (sqlite3.DatabaseError, OSError) as error:
        raise StackError(f"Cannot open {path}: {error}. Move it away, or use another state folder.") from None
    uri = f"{path.resolve().as_uri()}?mode={'ro' if read_only else 'rw'}"
    return sqlite3.connect(uri, uri=True, isolation_level=None)


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Commit all of the block's statements or none. Never await inside: the connection is shared."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def _create_if_missing(path: Path, schema: str, version: int) -> None:
    with FileLock(f"{path}.lock", poll_interval=0.005), closing(sqlite3.connect(path)) as db:
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if not found and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            db.execute("PRAGMA journal_mode = WAL")  # Readers and the writer never wait for each other.
            db.executescript(f"BEGIN;\n{schema}\nPRAGMA user_version = {version}; COMMIT;")
        elif found != version:
            raise sqlite3.DatabaseError(f"it has schema version {found}, not {version}")
