"""How a tool names a thing in the world, and looks it up. The reads and the writes share this."""

import sqlite3
from typing import Annotated

from pydantic import Field

from stack.support.json_input import Json

ServiceName = Annotated[str, Field(min_length=1, max_length=64, description="A service, such as inventory")]
IncidentId = Annotated[str, Field(min_length=1, max_length=16, description="An incident, such as INC-002")]


class ToolRefusal(Exception):
    """A tool refuses a call. The message is safe to show to the model and to the caller."""


def service(db: sqlite3.Connection, name: str) -> Json:
    if found := db.execute("SELECT * FROM services WHERE name = ?", [name.strip().lower()]).fetchone():
        return found
    known = ", ".join(row["name"] for row in db.execute("SELECT name FROM services ORDER BY name"))
    raise ToolRefusal(f"There is no service {name!r}. The services are: {known}.")


def incident(db: sqlite3.Connection, incident_id: str) -> Json:
    if found := db.execute("SELECT * FROM incidents WHERE id = ?", [incident_id.strip().upper()]).fetchone():
        return found
    raise ToolRefusal(f"There is no incident {incident_id!r}.")
