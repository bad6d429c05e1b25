"""Folds a task's events into one result. A stream, a single stored task and a mix give the same result."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from labkit.wire import a2a
from stack.support.json_input import Json


@dataclass
class ToolCall:
    id: str
    name: str
    args: Json
    result: Json | None = None  # None until the tool has answered.
    asked_approval: bool = False

    @property
    def failed(self) -> bool:
        return self.result is not None and "error" in self.result

    @property
    def is_write(self) -> bool:
        """A write asks for approval first. If it ever skips that, its audit row still identifies it."""
        return self.asked_approval or "audit_id" in (self.result or {})


@dataclass(frozen=True)
class Usage:
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.model_calls + other.model_calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
        )


@dataclass
class Result:
    state: str | None = None  # The last one seen, as A2A 0.3 spells it.
    answer: str | None = None  # Only a completed task has one.
    partial: str = ""  # Text that arrived and never became an answer.
    status_message: str = ""
    error: str | None = None  # A fault of the request or the connection, as opposed to a failed task.
    tool_calls: list[ToolCall] = field(default_factory=list)
    usage: Usage = Usage()
    task_id: str | None = None
    context_id: str | None = None


@dataclass
class _Text:
    chunks: list[str]
    provisional: bool


def fold(events: Iterable[Json]) -> Result:
    """`events` are replies of either A2A version and either binding, with or without their envelopes."""
    accumulator = _Accumulator()
    for event in events:
        accumulator.add(*a2a.unwrap(event))
    return accumulator.finish()


def usage_of(task_or_update: Json) -> Usage:
    totals = task_or_update.get("metadata", {}).get("usage", {})
    return Usage(
        *(int(totals.get(name, 0)) for name in ("modelCalls", "promptTokenCount", "candidatesTokenCount"))
    )


class _Accumulator:
    def __init__(self) -> None:
        self._result = Result()
        self._texts: dict[str, _Text] = {}
        self._messages_read: set[str] = set()
        self._calls: dict[str, ToolCall] = {}  # The latest with each id: some models reuse them.

    def add(self, kind: str, body: Any) -> None:
        if kind == "error":
            self._result.error = str(body.get("message", body) if isinstance(body, dict) else body)
        elif kind == "task":
            self._add_task(body)
        elif self._result.state in a2a.FINAL_STATES:
            return
        elif kind == "status-update":
            self._add_status(body)
        elif kind == "artifact-update":
            self._add_text(body["artifact"], body.get("append", False))
        elif kind == "message" and self._result.state is None:  # A2A lets an agent answer without a task.
            self._result.state, self._result.context_id = "completed", body.get("contextId")
            self._add_text(body, append=False)

    def finish(self) -> Result:
        completed = self._result.state == "completed"
        whole: list[str] = []
        partial: list[str] = []
        for text in self._texts.values():
            (whole if completed and not text.provisional else partial).append("".join(text.chunks))
        self._result.answer = "\n".join(filter(None, whole)) or None
        self._result.partial = "\n".join(filter(None, partial))
        return self._result

    def _add_task(self, task: Json) -> None:
        if self._result.state in a2a.FINAL_STATES and a2a.state(task) != self._result.state:
            return  # This snapshot is older, since a task that has ended never changes.
        self._result.error = None  # The whole task holds whatever a broken stream lost.
        for message in task.get("history", []):
            self._read(message)
        for artifact in task.get("artifacts", []):
            self._add_text(artifact, append=False)
        self._add_status(task)

    def _add_status(self, body: Json) -> None:
        result = self._result
        result.task_id, result.context_id = body.get("taskId", body.get("id")), body.get("contextId")
        result.state, result.status_message = a2a.state(body), a2a.status_text(body)
        if "usage" in body.get("metadata", {}):  # A running total, so the latest replaces the rest.
            result.usage = usage_of(body)
        if message := body["status"].get("message"):
            self._read(message)

    def _add_text(self, artifact: Json, append: bool) -> None:
        name = artifact.get("artifactId", "")
        if not append:
            self._texts[name] = _Text([], provisional=False)
        # A chunk whose beginning never arrived cannot become an answer.
        text = self._texts.setdefault(name, _Text([], provisional=True))
        text.chunks.append(a2a.text_of(artifact))
        text.provisional |= artifact.get("metadata", {}).get("adk_partial", False)

    def _read(self, message: Json) -> None:
        # A snapshot repeats the messages that came before it. Only the agent can say what it called.
        if message["messageId"] in self._messages_read or message["role"] not in ("agent", "ROLE_AGENT"):
            return
        self._messages_read.add(message["messageId"])
        for part in message.get("parts", []):
            kind, data = part.get("metadata", {}).get("adk_type"), part.get("data", {})
            if kind == "function_response":
                self._call(data).result = data["response"]
            elif kind == "function_call" and data["name"] == a2a.CONFIRMATION:
                self._call(data["args"]["originalFunctionCall"]).asked_approval = True
            elif kind == "function_call":
                self._calls.pop(data["id"], None)
                self._call(data)

    def _call(self, data: Json) -> ToolCall:
        if data["id"] not in self._calls:
            self._calls[data["id"]] = ToolCall(data["id"], data["name"], data.get("args", {}))
            self._result.tool_calls.append(self._calls[data["id"]])
        return self._calls[data["id"]]
