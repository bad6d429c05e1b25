"""Reads an agent's reply. Learners change requests, so it may be a stream, a refusal or malformed."""

import json
from collections.abc import Mapping

import httpx

from labkit.wire import a2a
from labkit.wire.a2a import Json

Replies = Mapping[str, httpx.Response]  # Each has the name that the cell gave to its request.


def request_body(reply: httpx.Response) -> Json:
    """The JSON that the request held. It is empty if the request had no body."""
    return dict(json.loads(reply.request.content or "{}"))


def accepted(reply: httpx.Response) -> bool:
    """Whether the reply holds a result. The status does not say, as a JSON-RPC error has HTTP 200."""
    return any(kind != "error" for kind, _ in _events(reply))


def task_in(reply: httpx.Response) -> Json | None:
    """The task in a reply. The task of a stream has the latest status, and none of the streamed text."""
    task: Json = {}
    for _, body in _events(reply):
        if _has_state(body):
            task |= body
    return task or None


def state_in(reply: httpx.Response) -> str | None:
    return a2a.state(task) if (task := task_in(reply)) else None


def status_line(reply: httpx.Response) -> str:
    """The HTTP status, followed by the body unless the request succeeded."""
    return f"HTTP {reply.status_code} {'' if reply.is_success else reply.text}".strip()


def summary(reply: httpx.Response) -> str:
    """One line: the refusal, or the task's state and what it says."""
    if not (events := _events(reply)):
        return f"HTTP {reply.status_code} {reply.text}".strip()
    kind, body = events[-1]
    if kind == "error":
        details = body["data"] if isinstance(body.get("data"), list) else []  # A2A 1.0 gives a list.
        faults = [fault for detail in details for fault in detail.get("fieldViolations", [])]
        where = "".join(f" ({fault['field']}: {fault['description']})" for fault in faults)
        return f"error {body.get('code')}: {body.get('message')}{where}"
    return task_summary(body) if _has_state(body) else reply.text


def task_summary(task: Json) -> str:
    return ": ".join(filter(None, [a2a.state(task), a2a.answer(task) or a2a.status_text(task)]))


def tool_results(task: Json | None, tool: str) -> list[Json]:
    """What `tool` returned in this task, oldest first."""
    messages = a2a.messages(task) if task else []
    data = [part.get("data", {}) for message in messages for part in message.get("parts", [])]
    return [one["response"] for one in data if one.get("name") == tool and "response" in one]


def restarted_services(task: Json | None) -> list[str]:
    return [result["service"] for result in tool_results(task, "restart_service") if "result" in result]


def _events(reply: httpx.Response) -> list[tuple[str, Json]]:
    """The kind and body of each event. A refusal or a malformed reply has none."""
    try:
        events = list(map(a2a.unwrap, a2a.events(reply))) if reply.status_code == 200 else []
    except (ValueError, TypeError, AttributeError):
        return []
    return [(kind, body) for kind, body in events if isinstance(body, dict)]


def _has_state(body: Json) -> bool:
    return isinstance(body.get("status"), dict) and "state" in body["status"]
