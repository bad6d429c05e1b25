"""Folds a task's events into one result. A stream, a single stored task and a mix give the same result."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from labkit.views.base import sorted_json
from labkit.wire import a2a
from stack.support.json_input import Json, dig

_USAGE_KEYS = ("modelCalls", "promptTokenCount", "candidatesTokenCount")


@dataclass
class ToolCall:
    id: str
    name: str
    args: Json
    result: Json | None = None  # None until the tool has answered.
    asked_approval: bool = False

    @property
    def failed(self) -> bool:
        return dig(self.result, "error") is not None or dig(self.result, "isError") is True  # MCP's word.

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
    # A2A has no place for calls or usage. Without these, an empty list or a zero proves nothing.
    reports_calls: bool = False
    reports_usage: bool = False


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
    return Usage(*(int(totals.get(name, 0)) for name in _USAGE_KEYS))


def _words(message_or_artifact: Json) -> str:
    """Its text, and its data as JSON. A model's thoughts and its tool calls are not part of an answer."""
    return "".join(
        sorted_json(part["data"]) if "data" in part else part.get("text", "")
        for part in message_or_artifact.get("parts", [])
        if not (dig(part, "metadata", "adk_type") or dig(part, "metadata", "adk_thought"))
    )


class _Accumulator:
    def __init__(self) -> None:
        self._result = Result()
        self._texts: dict[str, _Text] = {}
        self._messages_read: set[str] = set()
        self._calls: dict[str, ToolCall] = {}  # The latest with each id: some models reuse them.
        self._status_message: Json = {}
        self._reply: Json | None = None  # A message that nothing has followed.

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
        elif kind == "message":
            self._reply = body
            self._read(body)

    def finish(self) -> Result:
        if self._reply is not None and not self._result.error:  # A2A lets an agent answer without a task.
            self._result.state = "completed"
            self._result.context_id = self._reply.get("contextId", self._result.context_id)
            self._texts[""] = _Text([_words(self._reply)], provisional=False)
        if self._result.state == "input-required":
            self._forget_interim_results()
        completed = self._result.state == "completed"
        whole: list[str] = []
        partial: list[str] = []
        for text in self._texts.values():
            (whole if completed and not text.provisional else partial).append("".join(text.chunks))
        if completed and not any(whole):  # Many agents answer in their last status, with no artifact.
            whole = [_words(self._status_message)]
        self._result.answer = "\n".join(filter(None, whole)) or None
        self._result.partial = "\n".join(filter(None, partial))
        return self._result

    def _forget_interim_results(self) -> None:
        """ADK answers a call that awaits approval with an error which says so. The tool has not run."""
        for part in self._status_message.get("parts", []):
            if call := self._calls.get(dig(part, "data", "args", "originalFunctionCall", "id")):
                call.result = None if call.failed else call.result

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
        # It is a running total, so the latest replaces the rest. Another agent's `usage` may be anything.
        if all(type(dig(body, "metadata", "usage", name)) in (int, float) for name in _USAGE_KEYS):
            result.usage, result.reports_usage = usage_of(body), True
        self._reply, self._status_message = None, body["status"].get("message", {})
        self._read(self._status_message)

    def _add_text(self, artifact: Json, append: bool) -> None:
        name = artifact.get("artifactId", "")
        if not append:
            self._texts[name] = _Text([], provisional=False)
        # A chunk whose beginning never arrived cannot become an answer.
        text = self._texts.setdefault(name, _Text([], provisional=True))
        text.chunks.append(_words(artifact))
        text.provisional |= artifact.get("metadata", {}).get("adk_partial", False)
        self._read_calls(artifact, may_repeat=True)

    def _read(self, message: Json) -> None:
        # A snapshot repeats the messages that came before it. Only the agent can say what it called.
        name = message.get("messageId", "")
        if name not in self._messages_read and message.get("role") in ("agent", "ROLE_AGENT"):
            self._messages_read.add(name)
            self._read_calls(message, may_repeat=False)

    def _read_calls(self, message_or_artifact: Json, may_repeat: bool) -> None:
        for part in message_or_artifact.get("parts", []):
            kind, data = part.get("metadata", {}).get("adk_type"), part.get("data", {})
            if kind == "function_response":
                self._call(data).result = data["response"]
            elif kind == "function_call" and data["name"] == a2a.CONFIRMATION:
                self._call(data["args"]["originalFunctionCall"]).asked_approval = True
            elif kind == "function_call":
                if not may_repeat:
                    self._calls.pop(data["id"], None)
                self._call(data)
                self._result.reports_calls = True

    def _call(self, data: Json) -> ToolCall:
        if data["id"] not in self._calls:
            self._calls[data["id"]] = ToolCall(data["id"], data["name"], data.get("args", {}))
            self._result.tool_calls.append(self._calls[data["id"]])
        return self._calls[data["id"]]
