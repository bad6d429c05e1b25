"""A2A's JSON-RPC bodies, built and read as plain dicts. Readers take either version's shapes."""

import json
import uuid
from collections.abc import Iterator
from typing import Any, Literal

import httpx

from labkit.wire.sse import sse_data
from stack.support.json_input import Json, dig

Version = Literal["0.3", "1.0"]

CARD_PATH = "/.well-known/agent-card.json"
RPC_PATH, REST_PATH = "/a2a/v1/invoke", "/a2a/v1/rest"  # Where the course's agent serves A2A 1.0.
VERSION_1_0 = {"A2A-Version": "1.0"}
FINAL_STATES = ("completed", "failed", "canceled", "rejected")
RESTING_STATES = (*FINAL_STATES, "input-required", "auth-required")
CONFIRMATION = "adk_request_confirmation"
_KINDS = {
    "task": "task",
    "message": "message",
    "statusUpdate": "status-update",
    "artifactUpdate": "artifact-update",
}


def rpc(method: str, **params: Any) -> Json:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def message(content: str | Json, version: Version = "0.3", **fields: Any) -> Json:
    """A user's message of one part: text, or a part as a dict. `fields` may hold taskId and contextId."""
    part = {"text": content} if isinstance(content, str) else content
    fields = {"messageId": str(uuid.uuid4()), **fields}
    if version == "1.0":
        return {"role": "ROLE_USER", "parts": [part], **fields}
    return {
        "kind": "message",
        "role": "user",
        "parts": [{"kind": "text" if "text" in part else "data", **part}],
        **fields,
    }


def send(content: str | Json, version: Version = "0.3", **fields: Any) -> Json:
    """The body that sends a message and waits for the task to end or pause."""
    return rpc(
        "SendMessage" if version == "1.0" else "message/send", message=message(content, version, **fields)
    )


def stream(content: str | Json, version: Version = "0.3", **fields: Any) -> Json:
    """The body that sends a message and asks for the task's events as they happen."""
    method = "SendStreamingMessage" if version == "1.0" else "message/stream"
    return send(content, version, **fields) | {"method": method}


def pending_confirmation(task: Json) -> Json | None:
    """What a paused task asks to have confirmed."""
    parts = task["status"].get("message", {}).get("parts", [])
    return next((part["data"] for part in parts if dig(part, "data", "name") == CONFIRMATION), None)


def decision(task: Json, rationale: str | None, confirmed: bool = True) -> Json:
    """The part that approves, or denies, the call at which `task` paused."""
    asked = pending_confirmation(task)
    if asked is None:
        raise ValueError(f"The task is {state(task)} and asks for no confirmation.")
    response = {"confirmed": confirmed, "payload": {} if rationale is None else {"rationale": rationale}}
    return {
        "data": {"id": asked["id"], "name": CONFIRMATION, "response": response},
        "metadata": {"adk_type": "function_response"},
    }


def confirm(task: Json, rationale: str | None, confirmed: bool = True, version: Version = "0.3") -> Json:
    """The body that sends that decision."""
    part = decision(task, rationale, confirmed)
    return send(part, version, taskId=task["id"], contextId=task["contextId"])


def is_stream(response: httpx.Response) -> bool:
    return response.headers.get("content-type", "").lower().startswith("text/event-stream")


def events(response: httpx.Response) -> Iterator[Json]:
    """Each JSON-RPC reply in a response, whether that is a stream or one JSON body."""
    if is_stream(response):
        yield from map(json.loads, sse_data(response.iter_text()))
    else:
        yield json.loads(response.read())


def unwrap(reply: Json) -> tuple[str, Json]:
    """A reply's kind (as 0.3 names it, or `error`) and its body, without the envelopes."""
    if reply.get("error") is not None:
        return "error", reply["error"]
    result = reply.get("result", reply)
    if "kind" in result:
        return result["kind"], result
    return next(((kind, result[key]) for key, kind in _KINDS.items() if key in result), ("task", result))


def task(response: httpx.Response) -> Json:
    """The task in a reply. Anything else raises, with what came back instead."""
    if response.status_code == 200 and (found := unwrap(response.json()))[0] == "task":
        return found[1]
    raise ValueError(f"Expected a task, but got HTTP {response.status_code}: {response.text[:300]}")


def state(task_or_update: Json) -> str:
    """The state as 0.3 spells it: `input-required` for TASK_STATE_INPUT_REQUIRED."""
    name = str(task_or_update["status"]["state"]).removeprefix("TASK_STATE_").lower().replace("_", "-")
    return name.replace("cancelled", "canceled")  # The spelling of 0.3's HTTP+JSON.


def text_of(message_or_artifact: Json) -> str:
    return "".join(part.get("text", "") for part in message_or_artifact.get("parts", []))


def status_text(task_or_update: Json) -> str:
    return text_of(task_or_update["status"].get("message", {}))


def status_metadata(task_or_update: Json) -> Json:
    """Where the course's agent names the cause of a failure."""
    return dict(task_or_update["status"].get("message", {}).get("metadata", {}))


def messages(stored: Json) -> list[Json]:
    """A task's history, and then its status message, which joins the history only when it is replaced."""
    return [*stored.get("history", []), *filter(None, [stored["status"].get("message")])]


def answer(finished: Json) -> str:
    """The text of a task's artifacts."""
    return "\n".join(filter(None, map(text_of, finished.get("artifacts", []))))
