"""The purchasing agent's tasks, kept so that one that waits for approval can be resumed after a restart."""

from pathlib import Path

from a2a.server.context import ServerCallContext
from a2a.server.tasks import TaskStore
from a2a.types import ListTasksRequest, ListTasksResponse, Task

from stack.guard.database import open_database


class UnlistedTasks(TaskStore):
    def __init__(self, path: Path) -> None:
        self._database = open_database(path, "CREATE TABLE tasks (id TEXT PRIMARY KEY, task BLOB NOT NULL);")

    def close(self) -> None:
        self._database.close()

    async def save(self, task: Task, context: ServerCallContext) -> None:
        self._database.execute(
            "INSERT OR REPLACE INTO tasks VALUES (?, ?)", (task.id, task.SerializeToString())
        )

    async def get(self, task_id: str, context: ServerCallContext) -> Task | None:
        row = self._database.execute("SELECT task FROM tasks WHERE id = ?", (task_id,)).fetchone()
        return row and Task.FromString(row[0])

    async def list(self, params: ListTasksRequest, context: ServerCallContext) -> ListTasksResponse:
        """Nothing. Only messages are signed, so there is no telling whose orders a caller may see."""
        return ListTasksResponse()

    async def delete(self, task_id: str, context: ServerCallContext) -> None:
        self._database.execute("DELETE FROM tasks WHERE id = ?", (task_id,))
