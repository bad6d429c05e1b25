"""The two tools that change the world. They run inside the agent, next to the audit log.

The checks are here, in the tool, because the model can be tricked into asking for anything.
"""

import sqlite3
from abc import ABC, abstractmethod
from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict, ValidationError

from stack.agent.parts import ApprovalDecision, ToolCall, text_of
from stack.agent.record import TaskRecord
from stack.agent.settings import Settings
from stack.support.json_input import Json, field_problems
from stack.world import records
from stack.world.records import IncidentId, ServiceName, ToolRefusal

ACTOR = "agentops-agent"
AUDIT_SCHEMA_VERSION = 1
MAX_RATIONALE_CHARACTERS = 500
MAX_SUMMARY_CHARACTERS = 500


class Write(BaseModel, ABC):
    """The fields are the tool's arguments, and the docstring is what the model reads."""

    model_config = ConfigDict(extra="forbid")

    @abstractmethod
    def describe(self, db: sqlite3.Connection) -> str:
        """What would change, for the approver to read. Raises ToolRefusal if it cannot be done."""

    @abstractmethod
    def apply(self, db: sqlite3.Connection, now: str) -> tuple[str, Json]:
        """Make the change, and return its target and the tool's result."""


class RestartService(Write):
    """Restart a service. A person is asked to approve before it happens."""

    name: ServiceName

    def describe(self, db: sqlite3.Connection) -> str:
        service = records.service(db, self.name)
        return f"Restart the {service['name']} service, which is {service['status']}."

    def apply(self, db: sqlite3.Connection, now: str) -> tuple[str, Json]:
        name = records.service(db, self.name)["name"]
        db.execute("UPDATE services SET status = 'healthy', restarts = restarts + 1 WHERE name = ?", [name])
        return name, {"result": f"Restarted {name}.", "service": name, "status": "healthy"}


class ResolveIncident(Write):
    """Mark an incident as resolved. A person is asked to approve before it happens."""

    incident_id: IncidentId

    def describe(self, db: sqlite3.Connection) -> str:
        incident = records.incident(db, self.incident_id)
        if incident["status"] == "resolved":
            raise ToolRefusal(f"{incident['id']} is already resolved.")
        return f"Resolve {incident['id']} ({incident['title']}), which is {incident['status']}."

    def apply(self, db: sqlite3.Connection, now: str) -> tuple[str, Json]:
        found = records.incident(db, self.incident_id)["id"]
        db.execute("UPDATE incidents SET status = 'resolved', resolved_at = ? WHERE id = ?", [now, found])
        return found, {"result": f"Resolved {found}.", "incident_id": found, "status": "resolved"}


WRITES: dict[str, type[Write]] = {"restart_service": RestartService, "resolve_incident": ResolveIncident}
DECLARATIONS: list[Json] = [
    {"name": name, "description": write.__doc__, "parameters": write.model_json_schema()}
    for name, write in WRITES.items()
]


def propose(record: TaskRecord, settings: Settings, call: ToolCall) -> str:
    """The hint to show the approver. Raises ToolRefusal if the change cannot be made."""
    change = _parse(settings, call).describe(record.db)
    return f"{change} Approve with a rationale, or deny."


def execute(record: TaskRecord, settings: Settings, decision: ApprovalDecision) -> Json:
    """The result also says what reached the tool, so a refusal cannot be taken for a lost approval."""
    received = {
        "confirmed": decision.confirmed,
        "rationale": decision.rationale[:MAX_RATIONALE_CHARACTERS]
        if isinstance(decision.rationale, str)
        else None,
        "approved_by": record.owner if decision.confirmed and record.owner else None,
    }
    try:
        _check_approval(record.owner, decision)
        # The settings and the world may have changed while the task waited.
        write = _parse(settings, decision.call)
        detail = write.describe(record.db)
    except ToolRefusal as refusal:
        return {"error": str(refusal), "confirmation": received}
    now = datetime.fromtimestamp(record.clock.now(), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    with record.change():
        target, result = write.apply(record.db, now)
        row = {
            "schema_version": AUDIT_SCHEMA_VERSION,
            "ts": now,
            "actor": ACTOR,
            "approved_by": record.owner,
            "rationale": str(decision.rationale).strip(),
            "context_summary": text_of(record.task.history[0])[:MAX_SUMMARY_CHARACTERS],
            "session_id": record.session.id,
            "invocation_id": decision.invocation_id,
            "action": decision.call.name,
            "target": target,
            "detail": detail,
        }
        insert = f"INSERT INTO audit_log ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        audit_id = record.db.execute(insert, list(row.values())).lastrowid
    return {**result, "audit_id": audit_id, "confirmation": received}


def _parse(settings: Settings, call: ToolCall) -> Write:
    if settings.writes_disabled:
        raise ToolRefusal(f"{call.name} was refused: writes are disabled on this agent.")
    try:
        return WRITES[call.name].model_validate(call.args)
    except ValidationError as error:
        raise ToolRefusal(f"Invalid arguments. {field_problems(error)}") from None


def _check_approval(approver: str, decision: ApprovalDecision) -> None:
    if not decision.confirmed:
        raise ToolRefusal(f"{decision.call.name} was denied by the approver. Nothing was changed.")
    faults = []
    if not approver:
        faults.append("the caller has no authenticated principal, so there is no approver to record")
    rationale = decision.rationale.strip() if isinstance(decision.rationale, str) else ""
    visible = any(character.isprintable() and character != " " for character in rationale)
    if not visible or len(rationale) > MAX_RATIONALE_CHARACTERS:
        faults.append(f"an approval needs a rationale of 1 to {MAX_RATIONALE_CHARACTERS} characters")
    if faults:
        raise ToolRefusal(f"{decision.call.name} was refused: {'; '.join(faults)}. Nothing was changed.")
