"""A database server over one SQLite file. Every statement passes through it, so it decides each race.

A replica's connection is a URL. The server can hold a replica before any statement while a rival acts, or
cut it off there as a crash would. No thread's timing plays a part.
"""

import json
import secrets
import sqlite3
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from labkit import views

SERVICES = ("auth", "inventory", "search")
MAX_STATEMENTS = 40  # For one call of a learner's code.
_SCHEMA = """
    PRAGMA synchronous = OFF;
    CREATE TABLE tasks (id TEXT PRIMARY KEY, service TEXT NOT NULL, state TEXT NOT NULL, replica TEXT);
    CREATE TABLE services (name TEXT PRIMARY KEY, restarts INTEGER NOT NULL);
    CREATE TABLE audit_log (task_id TEXT, replica TEXT);
"""
# The statements are a learner's, and may run in the grader. So they reach no other file, and must be small.
_ALLOWED = {
    sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_INSERT,
    sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE, sqlite3.SQLITE_TRANSACTION, sqlite3.SQLITE_SAVEPOINT,
}  # fmt: skip
_MAX_BYTES = 10_000
_MAX_INSTRUCTIONS = 10_000
Rows = list[dict[str, Any]]


@dataclass
class Interruption:
    replica: str
    statement: int  # It comes before this one of the replica's statements, counting from 1.
    rival: Callable[[], object] | None  # None is a crash.
    seen: int = 0
    happened: bool = False
    result: Any = None  # What the rival returned.
    error: Exception | None = field(default=None, repr=False)


class Database:
    """Use it in a `with` block."""

    def __init__(self) -> None:
        self.log: Rows = []
        self._interruption: Interruption | None = None
        self._connections: dict[str, sqlite3.Connection] = {}
        self._turn = threading.Condition()
        self._secret = secrets.token_hex(8)
        self._cleanup = ExitStack()
        self._path = Path(self._cleanup.enter_context(TemporaryDirectory())) / "desk.db"
        self._own = self._connect()
        self._own.executescript(_SCHEMA)
        self._server = self._cleanup.enter_context(_Server(("127.0.0.1", 0), _Handler))
        self._server.database = self
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        self._cleanup.callback(self._server.shutdown)
        self.reset()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def url(self, replica: str) -> str:
        """A replica's connection."""
        with self._turn:
            if replica not in self._connections:
                db = self._connections[replica] = self._connect()
                db.execute("PRAGMA synchronous = OFF")
                db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_BYTES)
                db.set_authorizer(lambda action, *_: 0 if action in _ALLOWED else sqlite3.SQLITE_DENY)
        return f"http://127.0.0.1:{self._server.server_port}/{self._secret}/{replica}"

    def reset(self, *tasks: tuple[str, str, str, str | None]) -> None:
        """Begin again with these rows in `tasks`, no restarts and an empty log."""
        self.revive()
        self.log = []
        self._own.executescript("DELETE FROM tasks; DELETE FROM services; DELETE FROM audit_log")
        self._own.executemany("INSERT INTO services VALUES (?, 0)", [[name] for name in SERVICES])
        self._own.executemany("INSERT INTO tasks VALUES (?, ?, ?, ?)", tasks)

    def revive(self) -> None:
        """End any crash or hold, and roll back what nobody committed."""
        with self._turn:
            self._interruption = None
            for db in self._connections.values():
                db.rollback()
            self._turn.notify_all()

    def hold(self, replica: str, *, before: int, meanwhile: Callable[[], object]) -> Interruption:
        """Hold a replica before one of its next statements. Nothing can get in during a transaction."""
        self._interruption = Interruption(replica, before, meanwhile)
        return self._interruption

    def crash(self, replica: str, *, before: int) -> Interruption:
        """Cut a replica off before one of its next statements, and roll back its open transaction."""
        self._interruption = Interruption(replica, before, None)
        return self._interruption

    def cancel(self, task_id: str) -> bool:
        """Cancel a task as another replica would. False if it had already ended."""
        statement = "UPDATE tasks SET state = 'canceled' WHERE id = ? AND state IN ('waiting', 'working')"
        self.url("a caller")
        return bool(self._execute("a caller", statement, [task_id])["changed"])

    def restart(self, service: str) -> None:
        """Count a restart, as another replica would for a task of its own."""
        statement = "UPDATE services SET restarts = restarts + 1 WHERE name = ?"
        self.url("another replica")
        self._execute("another replica", statement, [service])

    def rows(self, table: str) -> Rows:
        """What has been committed."""
        return [dict(row) for row in self._own.execute(f"SELECT * FROM {table} ORDER BY 1, 2")]

    @property
    def in_transaction(self) -> bool:
        return any(db.in_transaction for db in self._connections.values())

    def show(self) -> views.View:
        """The statements in the order that they ran, and what they left."""
        restarts = {row["name"]: row["restarts"] for row in self.rows("services") if row["restarts"]}
        left = {"Restarts": restarts or "none", "Audit rows": len(self.rows("audit_log"))}
        return views.table(self.log) + views.table(self.rows("tasks")) + views.facts(left)

    def answer(self, path: str, body: bytes) -> tuple[int, str]:
        secret, _, replica = path[1:].partition("/")
        if secret != self._secret or replica not in self._connections:
            return 404, "There is no such connection. Use the address that you were given."
        if self._is_cut_off(replica):
            return 503, f"{replica} has crashed, so this statement did not run."
        try:
            statement, values = json.loads(body)
            return 200, json.dumps(self._execute(replica, statement, values), default=repr)
        except (sqlite3.Error, ValueError, TypeError, OverflowError) as error:
            return 400, f"The database refused the statement: {error}"

    def _is_cut_off(self, replica: str) -> bool:
        """Runs the interruption, if it is due."""
        plan, db = self._interruption, self._connections[replica]
        if plan is None or plan.replica != replica:
            return False
        plan.seen += 1
        if plan.seen == plan.statement and plan.rival is None:
            plan.happened = True
            db.rollback()
            self.log.append({"who": replica, "statement": "(crashes)", "result": ""})
        elif plan.seen == plan.statement and plan.rival and not db.in_transaction:
            plan.happened = True
            try:
                plan.result = plan.rival()
            except Exception as error:  # This is the server's thread, so the caller of `hold` must raise it.
                plan.error = error
        return plan.happened and plan.rival is None

    def _execute(self, replica: str, statement: str, values: list[Any]) -> dict[str, Any]:
        db = self._connections[replica]
        with self._turn:
            if not self._turn.wait_for(lambda: db.in_transaction or not self.in_transaction, timeout=1):
                raise sqlite3.OperationalError("another replica has sent BEGIN, and no COMMIT or ROLLBACK")
            ticks, before = count(), db.total_changes
            db.set_progress_handler(lambda: next(ticks) * 100 > _MAX_INSTRUCTIONS, 100)
            try:
                cursor = db.execute(statement, values)
                rows = [dict(row) for row in cursor]
            finally:
                db.set_progress_handler(None, 0)
                self._turn.notify_all()
            changed = db.total_changes - before
            read = json.dumps(rows, default=repr) if cursor.description else ""
            shown = f"changed {changed}" if cursor.rowcount >= 0 else read
            self.log.append({"who": replica, "statement": " ".join(statement.split()), "result": shown})
        return {"rows": rows, "changed": changed}

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
        db.row_factory = sqlite3.Row
        return self._cleanup.enter_context(closing(db))


class _Server(ThreadingHTTPServer):
    database: Database


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        body = self.rfile.read(min(int(self.headers.get("Content-Length", 0)), _MAX_BYTES))
        status, text = self.server.database.answer(self.path, body)
        with suppress(OSError):  # The replica has stopped waiting.
            self.send_response_only(status)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
