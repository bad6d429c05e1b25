"""The purchasing agent's tasks, kept so that one that waits for approval can be resumed after a restart."""

from pathlib import Path

from a2a.server.context import ServerCallContext
from a2a.server.tasks import TaskStore
from a2a.types import ListTasksRequest, ListTasksResponse, Task

from stack.support.database import connect

_SCHEMA = """
CREATE TABLE tasks (id TEXT PRIMARY KEY, task BLOB NOT NULL);
CREATE TABLE senders (task_id TEXT PRIMARY KEY, did TEXT NOT NULL);
"""


class UnlistedTasks(TaskStore):
    def __init__(self, path: Path) -> None:
        self._database = connect(path, _SCHEMA, version=1)

    def close(self) -> None:
        self._database.close()

    def claim(self, task_id: str, did: str) -> None:
        """A task belongs to the first sender whose signatures were valid."""
        self._database.execute("INSERT OR IGNORE INTO senders VALUES (?, ?)", (task_id, did))

    def sender_of(self, task_id: str) -> str | None:
        row = self._database.execute("SELECT did FROM senders WHERE task_id = ?", (task_id,)).fetchone()
        return row and row[0]

    async def save(self, task: Task, context: ServerCallContext) -> None:
        self._database.execute(
            "INSERT OR REPLACE INTO tasks VALUES (?, ?)", (task.id, task.SerializeToString())
        )

    async def get(self, task_id: str, context: ServerCallContext) -> Task | None:
        row = self._database.execute("SELECT task FROM tasks WHERE id = ?", (task_id,)).fetchone()
        return row and Task.FromString(row[0])

    async def list(self, params: ListTasksRequest, context: ServerCallContext) -> ListTasksResponse:
        """The list is empty. Only messages are signed, so the caller of this method is unknown."""
        return ListTasksResponse()

    async def delete(self, task_id: str, context: ServerCallContext) -> None:
        self._database.execute("DELETE FROM tasks WHERE id = ?", (task_id,))
