"""The local issuer's records: each agent's policy, and the requests that wait for its owner."""

import json
import secrets
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stack.guard.approval import sign_approval
from stack.guard.bundle import sign_bundle
from stack.guard.envelope import digest
from stack.guard.keys import SigningKey, public_key
from stack.guard.policy import Policy
from stack.guard.request import Request
from stack.guard.wire import timestamp
from stack.support.database import connect
from stack.support.json_input import Json

ESCALATION_LIFETIME_S = 3600  # The owner has this long to decide, and the caller as long to use an approval.

_SCHEMA = """
CREATE TABLE policies (subject TEXT PRIMARY KEY, policy TEXT NOT NULL);
CREATE TABLE escalations (
    id TEXT PRIMARY KEY, terms TEXT NOT NULL, status TEXT NOT NULL, expires_at REAL NOT NULL,
    authorization_id TEXT UNIQUE
);
"""


class Issuer:
    def __init__(self, path: Path, key: SigningKey, clock: Callable[[], float]) -> None:
        self.key = key
        self.clock = clock
        self._database = connect(path, _SCHEMA, version=1)
        self._database.row_factory = sqlite3.Row

    def close(self) -> None:
        self._database.close()

    def publish(self, subject: str, policy: Any) -> Json:
        """Replace an agent's policy. A bad one raises ValueError, and the old one stays in force."""
        public_key(subject)
        Policy.model_validate(policy)
        bundle = sign_bundle(policy, subject, self.key, self.clock())
        self._database.execute("INSERT OR REPLACE INTO policies VALUES (?, ?)", (subject, json.dumps(policy)))
        return bundle

    def bundle(self, subject: str) -> Json | None:
        row = self._database.execute("SELECT policy FROM policies WHERE subject = ?", (subject,)).fetchone()
        return row and sign_bundle(json.loads(row["policy"]), subject, self.key, self.clock())

    def escalate(self, request: Request) -> Json | None:
        """Hold a known caller's request. Its id follows from the nonce, so a replay opens no second one."""
        if self.bundle(request.first_caller) is None:
            return None
        escalation_id = "esc_" + digest([request.sender, request.nonce, request.terms])[-32:]
        self._database.execute(
            "INSERT OR IGNORE INTO escalations VALUES (?, ?, 'pending', ?, NULL)",
            (escalation_id, json.dumps(request.terms), self.clock() + ESCALATION_LIFETIME_S),
        )
        return self.status(escalation_id)

    def status(self, escalation_id: str) -> Json | None:
        row = self._database.execute("SELECT * FROM escalations WHERE id = ?", (escalation_id,)).fetchone()
        if row is None:
            return None
        status = (
            "expired" if row["status"] != "denied" and self.clock() > row["expires_at"] else row["status"]
        )
        return {
            "escalationId": escalation_id,
            "status": status,
            "reasonCode": f"ESCALATION_{status.upper()}",
            "authorizationId": row["authorization_id"] if status == "approved" else None,
            "expiresAt": timestamp(row["expires_at"]),
            "approvals": int(row["status"] == "approved"),
            "required": 1,
        }

    def pending(self) -> list[Json]:
        rows = self._database.execute(
            "SELECT id, terms FROM escalations WHERE status = 'pending' AND expires_at >= ? ORDER BY rowid",
            (self.clock(),),
        )
        return [{"escalationId": row["id"], **json.loads(row["terms"])} for row in rows]

    def resolve(self, escalation_id: str, *, approve: bool) -> bool:
        """Whether the escalation was still pending. The first answer stands."""
        now = self.clock()
        status, authorization_id = (
            ("approved", f"auth_{secrets.token_hex(16)}") if approve else ("denied", None)
        )
        changed = self._database.execute(
            "UPDATE escalations SET status = ?, authorization_id = ?, expires_at = ?"
            " WHERE id = ? AND status = 'pending' AND expires_at >= ?",
            (status, authorization_id, now + ESCALATION_LIFETIME_S, escalation_id, now),
        )
        return changed.rowcount == 1

    def approval(self, authorization_id: str) -> Json | None:
        query = "SELECT terms, expires_at FROM escalations WHERE authorization_id = ?"
        row = self._database.execute(query, (authorization_id,)).fetchone()
        return row and sign_approval(authorization_id, json.loads(row["terms"]), row["expires_at"], self.key)
