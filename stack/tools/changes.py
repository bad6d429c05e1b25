"""A second MCP server, of deploys and config changes, for the gateway to federate with the first."""

import sqlite3
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from stack.support.json_input import Json
from stack.support.service import Context, Controls
from stack.tools.hosting import serve_reads
from stack.world import records
from stack.world.records import ServiceName, ToolRefusal


@dataclass
class ChangeTools:
    db: sqlite3.Connection

    async def list_changes(self, service: ServiceName | None = None) -> Json:
        """List recent deploys and config changes, newest first, for one service or for all."""
        changes = self.db.execute(
            "SELECT * FROM changes WHERE service = coalesce(?, service) ORDER BY ts DESC",
            [service and records.service(self.db, service)["name"]],
        ).fetchall()
        return {"count": len(changes), "changes": changes}

    async def get_change(
        self, change_id: Annotated[str, Field(max_length=16, description="A change, such as CHG-104")]
    ) -> Json:
        """Get one change record."""
        wanted = change_id.strip().upper()
        if found := self.db.execute("SELECT * FROM changes WHERE id = ?", [wanted]).fetchone():
            return found
        raise ToolRefusal(f"There is no change {change_id!r}.")


def serve(context: Context) -> AbstractAsyncContextManager[Controls]:
    return serve_reads(context, ChangeTools)
