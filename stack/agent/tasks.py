"""The tasks table. Every read names an owner, so another caller's task looks like no task at all.

Replicas may share the table. `save` is what makes that safe: it replaces only the version that was read.
"""

import sqlite3
from dataclasses import dataclass

from a2a.types import ListTasksRequest, ListTasksResponse, Task, TaskState
from a2a.utils.constants import DEFAULT_LIST_TASKS_PAGE_SIZE
from a2a.utils.errors import InvalidParamsError
from a2a.utils.task import ListTasksCursor, decode_list_tasks_cursor, encode_list_tasks_cursor
from google.protobuf.json_format import MessageToJson, Parse

_LARGEST_INTEGER = 2**63 - 1  # SQLite stores no larger integer.
_SELECT = "SELECT owner, task AS document, replica FROM tasks LEFT JOIN task_replicas ON task_id = id"


class Conflict(Exception):
    """Another replica has changed the task since this one read it."""


@dataclass(frozen=True)
class StoredTask:
    owner: str
    document: str  # The task as JSON. Every change alters it, so it also serves as the version.
    replica: str | None  # The one that took its latest message. The first release did not record that.

    def parse(self) -> Task:
        return Parse(self.document, Task())

    def belongs_to(self, replica: str) -> bool:
        return self.replica in (replica, None)


def save(db: sqlite3.Connection, owner: str, task: Task, history_json: list[str], replaces: str) -> str:
    """Returns the new document. Raises Conflict unless the stored one is still `replaces`.

    Adds the new messages to `history_json`. Protobuf is too slow to write them all again at each step.
    """
    history_json += [MessageToJson(each, indent=None) for each in task.history[len(history_json) :]]
    rest = Task(**{field.name: value for field, value in task.ListFields() if field.name != "history"})
    document = f'{MessageToJson(rest, indent=None)[:-1]}, "history": [{", ".join(history_json)}]}}'
    saved = db.execute(
        """INSERT INTO tasks VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id)
           DO UPDATE SET state = excluded.state, updated_ns = excluded.updated_ns, task = excluded.task
           WHERE task = ?""",
        [
            task.id,
            owner,
            task.context_id,
            TaskState.Name(task.status.state),
            task.status.timestamp.ToNanoseconds(),
            document,
            replaces,
        ],
    )
    if not saved.rowcount:
        raise Conflict
    return document


def assign(db: sqlite3.Connection, task_id: str, replica: str) -> None:
    db.execute("INSERT OR REPLACE INTO task_replicas VALUES (?, ?)", [task_id, replica])


def load(db: sqlite3.Connection, owner: str, task_id: str) -> StoredTask | None:
    row = db.execute(f"{_SELECT} WHERE id = ? AND owner = ?", [task_id, owner]).fetchone()
    return StoredTask(**row) if row else None


def in_progress(db: sqlite3.Connection) -> list[StoredTask]:
    rows = db.execute(f"{_SELECT} WHERE state IN ('TASK_STATE_SUBMITTED', 'TASK_STATE_WORKING')")
    return [StoredTask(**row) for row in rows]


def page(db: sqlite3.Connection, owner: str, request: ListTasksRequest) -> ListTasksResponse:
    """One page of an owner's tasks, the most recently updated first."""
    conditions: dict[str, object] = {"owner = ?": owner}
    if request.context_id:
        conditions["context_id = ?"] = request.context_id
    if request.status:
        if request.status not in TaskState.values():
            raise InvalidParamsError("status is not a task state.")
        conditions["state = ?"] = TaskState.Name(request.status)
    if request.HasField("status_timestamp_after"):
        conditions["updated_ns >= ?"] = _storable(request.status_timestamp_after.ToNanoseconds())
    matching, values = f"FROM tasks WHERE {' AND '.join(conditions)}", list(conditions.values())
    size = request.page_size or DEFAULT_LIST_TASKS_PAGE_SIZE
    rows = db.execute(
        f"SELECT * {matching} AND (updated_ns, id) < (?, ?) ORDER BY updated_ns DESC, id DESC LIMIT ?",
        [*values, *_position(request.page_token), size + 1],
    ).fetchall()
    response = ListTasksResponse(
        tasks=[Parse(row["task"], Task()) for row in rows[:size]],
        page_size=size,
        total_size=db.execute(f"SELECT count(*) AS total {matching}", values).fetchone()["total"],
    )
    if len(rows) > size:
        last = rows[size - 1]
        response.next_page_token = encode_list_tasks_cursor(ListTasksCursor(last["updated_ns"], last["id"]))
    return response


def _position(page_token: str) -> tuple[int, str]:
    if not page_token:
        return _LARGEST_INTEGER, ""
    cursor = decode_list_tasks_cursor(page_token)
    if cursor is None or cursor.timestamp_ns is None:
        raise InvalidParamsError("pageToken is not one that this agent gave out.")
    return _storable(cursor.timestamp_ns), cursor.task_id


def _storable(nanoseconds: int) -> int:
    return max(0, min(nanoseconds, _LARGEST_INTEGER))
