"""What a receiver must remember across restarts: nonces, approvals, spend and its audit trail."""

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager
from decimal import Decimal
from pathlib import Path
from typing import Any

from stack.guard.audit import next_record
from stack.guard.keys import SigningKey
from stack.guard.request import Request
from stack.guard.wire import EXACT
from stack.support.database import connect, transaction

_SCHEMA = """
CREATE TABLE used (owner TEXT, token TEXT, PRIMARY KEY (owner, token)) WITHOUT ROWID;
CREATE TABLE spend (
    account TEXT, action TEXT, currency TEXT,
    total TEXT NOT NULL,  -- Text, because SQLite's own numbers are binary floats.
    PRIMARY KEY (account, action, currency)
) WITHOUT ROWID;
CREATE TABLE audit (seq INTEGER PRIMARY KEY, record TEXT NOT NULL);
"""


class Ledger:
    """One thread's connection. Any number of threads and processes may each open the same file."""

    def __init__(self, path: Path | str) -> None:
        self._database = connect(Path(path), _SCHEMA, version=1)
        self._database.execute("PRAGMA busy_timeout = 30000")  # Other receivers may share the file.

    def close(self) -> None:
        self._database.close()

    def transaction(self) -> AbstractContextManager[None]:
        """Take the write lock before reading, so two requests cannot both see the same money unspent."""
        return transaction(self._database)

    def use_once(self, owner: str, token: str) -> bool:
        """Whether this is the first use of a sender's nonce or of an issuer's approval."""
        return (
            self._database.execute("INSERT OR IGNORE INTO used VALUES (?, ?)", (owner, token)).rowcount == 1
        )

    def is_used(self, owner: str, token: str) -> bool:
        query = "SELECT 1 FROM used WHERE owner = ? AND token = ?"
        return bool(self._database.execute(query, (owner, token)).fetchone())

    def spent(self, request: Request) -> dict[str, Decimal]:
        """The total so far of each account that would pay: the first caller's, and each handoff link's."""
        query = "SELECT total FROM spend WHERE account = ? AND action = ? AND currency = ?"
        totals = {}
        for account in (request.first_caller, *(link.signature for link in request.chain)):
            row = self._database.execute(query, (account, request.action, request.currency)).fetchone()
            totals[account] = Decimal(row[0] if row else 0)
        return totals

    def charge(self, request: Request) -> None:
        for account, total in self.spent(request).items():
            row = (account, request.action, request.currency, str(EXACT.add(total, request.amount)))
            self._database.execute("INSERT OR REPLACE INTO spend VALUES (?, ?, ?, ?)", row)

    def append(self, entry: Mapping[str, Any], key: SigningKey) -> str:
        """Add an audit record, and return its hash."""
        last = self._database.execute("SELECT record FROM audit ORDER BY seq DESC LIMIT 1").fetchone()
        record = next_record(entry, json.loads(last[0]) if last else None, key)
        self._database.execute("INSERT INTO audit (record) VALUES (?)", (json.dumps(record),))
        return str(record["hash"])

    def trail(self) -> list[dict[str, Any]]:
        return [json.loads(row[0]) for row in self._database.execute("SELECT record FROM audit ORDER BY seq")]
