"""The six read tools. Each signature is the tool's schema, and each docstring is what the model reads."""

import re
import sqlite3
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from stack.support.json_input import Json
from stack.world import records
from stack.world.records import IncidentId, ServiceName, ToolRefusal

Query = Annotated[str, Field(max_length=200)]


@dataclass
class ReadTools:
    db: sqlite3.Connection

    async def list_incidents(
        self,
        status: Literal["open", "investigating", "resolved"] | None = None,
        service: ServiceName | None = None,
    ) -> Json:
        """List incidents, most severe first. Filter by status, by service, or by both."""
        incidents = self.db.execute(
            """SELECT id, service, title, severity, status FROM incidents
               WHERE status = coalesce(?, status) AND service = coalesce(?, service) ORDER BY severity, id""",
            [status, service and records.service(self.db, service)["name"]],
        ).fetchall()
        return {"count": len(incidents), "incidents": incidents}

    async def get_incident(self, incident_id: IncidentId) -> Json:
        """Get one incident, with its summary and the slug of its runbook."""
        return {"incident": records.incident(self.db, incident_id)}

    async def get_service_status(self, name: ServiceName) -> Json:
        """Get a service's health and its unresolved incidents."""
        service = records.service(self.db, name)
        unresolved = self.db.execute(
            "SELECT id FROM incidents WHERE service = ? AND status != 'resolved'", [service["name"]]
        )
        return {**service, "open_incidents": [row["id"] for row in unresolved]}

    async def search_service_logs(
        self,
        service: ServiceName,
        query: Query | None = None,
        limit: Annotated[int, Field(ge=1, le=100)] = 20,
    ) -> Json:
        """Get a service's log lines, newest first. With a query, only the lines that contain it."""
        name = records.service(self.db, service)["name"]
        lines = self.db.execute(
            """SELECT ts, level, message FROM logs
               WHERE service = ? AND instr(lower(level || ' ' || message), lower(?))
               ORDER BY ts DESC LIMIT ?""",
            [name, query or "", limit],
        ).fetchall()
        return {"service": name, "count": len(lines), "lines": lines}

    async def get_runbook(
        self, slug: Annotated[str, Field(max_length=64, description="A runbook, such as high-latency")]
    ) -> Json:
        """Get one runbook by its slug."""
        if found := self.db.execute(
            "SELECT * FROM runbooks WHERE slug = ?", [slug.strip().lower()]
        ).fetchone():
            return found
        raise ToolRefusal(f"There is no runbook {slug!r}. Find one with search_runbooks.")

    async def search_runbooks(self, query: Query, limit: Annotated[int, Field(ge=1, le=3)] = 3) -> Json:
        """Find the runbooks that best match a few keywords."""
        wanted = _keywords(query)

        def score(runbook: Json) -> int:
            return 3 * len(wanted & _keywords(runbook["title"])) + len(wanted & _keywords(runbook["body"]))

        matches = filter(score, self.db.execute("SELECT * FROM runbooks ORDER BY slug"))
        runbooks = sorted(matches, key=score, reverse=True)[:limit]
        return {"count": len(runbooks), "retrieval": "keyword", "runbooks": runbooks}


def _keywords(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))  # The length leaves out "the", "for" and similar words.
