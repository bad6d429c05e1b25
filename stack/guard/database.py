import sqlite3
from pathlib import Path

from stack.errors import StackError

FORMAT_VERSION = 1


def open_database(path: Path | str, schema: str = "") -> sqlite3.Connection:
    """A connection on which each statement commits, unless a BEGIN came first."""
    connection = sqlite3.connect(path, timeout=30, isolation_level=None)
    try:
        [version] = connection.execute("PRAGMA user_version").fetchone()
        if version == 0:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
        elif version != FORMAT_VERSION:
            raise sqlite3.DatabaseError(f"it is in format {version}, so upgrade a2a-gateway-lab")
    except sqlite3.DatabaseError as error:
        connection.close()
        raise StackError(f"Cannot open {path}: {error}.") from None
    return connection
