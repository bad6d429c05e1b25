"""Conversation memory: what the model is shown of one caller's context, and the tokens spent in it."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

from stack.agent.parts import ToolCall
from stack.support.json_input import Json

Turn = list[Json]  # The chat messages of one task, beginning with the user's.


@dataclass(frozen=True)
class StoredSession:
    db: sqlite3.Connection
    owner: str
    id: str

    @property
    def tokens_used(self) -> int:
        row = self.db.execute("SELECT * FROM sessions WHERE owner = ? AND id = ?", self._key).fetchone()
        return row["tokens_used"] if row else 0

    def charge(self, tokens: int) -> None:
        self.db.execute(
            """INSERT INTO sessions VALUES (?, ?, ?)
               ON CONFLICT (owner, id) DO UPDATE SET tokens_used = tokens_used + excluded.tokens_used""",
            [*self._key, tokens],
        )

    def append(self, task_id: str, message: Json) -> None:
        self.db.execute("INSERT OR IGNORE INTO sessions (owner, id) VALUES (?, ?)", self._key)
        self.db.execute(
            "INSERT INTO session_messages (owner, session_id, task_id, role, message) VALUES (?, ?, ?, ?, ?)",
            [*self._key, task_id, message["role"], json.dumps(message)],
        )

    def turns(self) -> dict[str, Turn]:
        """By task id, oldest first. Tasks that ran side by side are not interleaved."""
        turns: dict[str, Turn] = {}
        for row in self.db.execute(
            "SELECT task_id, message FROM session_messages WHERE owner = ? AND session_id = ? ORDER BY id",
            self._key,
        ):
            turns.setdefault(row["task_id"], []).append(json.loads(row["message"]))
        return turns

    @property
    def _key(self) -> tuple[str, str]:
        return self.owner, self.id


def prompt(turns: dict[str, Turn], task_id: str, max_messages: int | None) -> list[Json]:
    """As many of the other tasks' turns as fit, whole, and then all of this task's."""
    kept = [turns[task_id]]
    size = len(kept[0])
    for other_id, turn in reversed(turns.items()):
        # A message that the model never answered is left out. If a prompt guard refused it,
        # sending it again would get every later message of the session refused too.
        if other_id == task_id or len(turn) == 1:
            continue
        # Model servers reject a tool call that has no result, as a cancelled or paused task leaves one.
        closed = [
            *turn,
            *(tool_message(call, {"error": "This call has not run."}) for call in unanswered(turn)),
        ]
        size += len(closed)
        if max_messages and size > max_messages:
            break
        kept.append(closed)
    return [message for turn in reversed(kept) for message in turn]


def unanswered(turn: Turn) -> Iterator[ToolCall]:
    """Calls are answered in order, so counting is enough, even for a model that reuses its call ids."""
    calls = [call for message in turn for call in message.get("tool_calls", [])]
    for call in calls[sum(message["role"] == "tool" for message in turn) :]:
        yield ToolCall(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))


def assistant_message(text: str, calls: list[ToolCall]) -> Json:
    if not calls:
        return {"role": "assistant", "content": text}
    tool_calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.args)},
        }
        for call in calls
    ]
    return {"role": "assistant", "content": text or None, "tool_calls": tool_calls}


def tool_message(call: ToolCall, result: Json) -> Json:
    return {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result, ensure_ascii=False)}
