"""A2A 1.0 and 0.3 over JSON-RPC, without the SDK: bytes in, one reply out."""

import uuid
from enum import IntEnum
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from stack.door import register
from stack.support.json_input import Json, field_problems, without_bom


class ErrorCode(IntEnum):
    """The specification's errors. Each name is also the `reason` of its ErrorInfo."""

    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    TASK_NOT_FOUND = -32001
    PUSH_NOTIFICATION_NOT_SUPPORTED = -32003
    UNSUPPORTED_OPERATION = -32004
    CONTENT_TYPE_NOT_SUPPORTED = -32005
    EXTENDED_AGENT_CARD_NOT_CONFIGURED = -32007
    VERSION_NOT_SUPPORTED = -32009


NO_TASK = ErrorCode.TASK_NOT_FOUND, "This door remembers nothing, so it has no task with that id."
NO_STREAM = ErrorCode.UNSUPPORTED_OPERATION, "This door does not stream."
NO_PUSH = ErrorCode.PUSH_NOTIFICATION_NOT_SUPPORTED, "This door sends no push notifications."
NO_EXTENDED_CARD = "This door has no extended card."

# Every method of each version, with its refusal if it has one.
METHODS: dict[str, dict[str, tuple[ErrorCode, str] | None]] = {
    "1.0": {
        "SendMessage": None,
        "ListTasks": None,
        "SendStreamingMessage": NO_STREAM,
        "SubscribeToTask": NO_STREAM,
        "GetTask": NO_TASK,
        "CancelTask": NO_TASK,
        "GetExtendedAgentCard": (ErrorCode.UNSUPPORTED_OPERATION, NO_EXTENDED_CARD),
        "ListTaskPushNotificationConfigs": NO_PUSH,
        **{f"{verb}TaskPushNotificationConfig": NO_PUSH for verb in ("Create", "Get", "Delete")},
    },
    "0.3": {
        "message/send": None,
        "message/stream": NO_STREAM,
        "tasks/resubscribe": NO_STREAM,
        "tasks/get": NO_TASK,
        "tasks/cancel": NO_TASK,
        "agent/getAuthenticatedExtendedCard": (
            ErrorCode.EXTENDED_AGENT_CARD_NOT_CONFIGURED,
            NO_EXTENDED_CARD,
        ),
        **{f"tasks/pushNotificationConfig/{verb}": NO_PUSH for verb in ("set", "get", "list", "delete")},
    },
}


class JsonRpcError(Exception):
    """Its arguments are an ErrorCode and a message."""


class Call(BaseModel, strict=True):
    jsonrpc: Literal["2.0"]
    id: str | int | None = None
    method: str
    params: Any = None


class Message(BaseModel, strict=True):
    messageId: str = Field(min_length=1)
    role: Literal["ROLE_USER", "user"]
    parts: list[Json] = Field(min_length=1)
    contextId: str | None = None
    taskId: str | None = None


class Send(BaseModel, strict=True):
    message: Message
    configuration: Json | None = None


def reply(body: bytes, version_header: str) -> Json:
    try:
        call = Call.model_validate_json(without_bom(body))
    except ValidationError as error:
        is_json = error.errors()[0]["type"] != "json_invalid"
        return error_reply(
            None, ErrorCode.INVALID_REQUEST if is_json else ErrorCode.PARSE_ERROR, field_problems(error)
        )
    try:
        return {"jsonrpc": "2.0", "id": call.id, "result": _result(call, version_header)}
    except JsonRpcError as refusal:
        return error_reply(call.id, *refusal.args)
    except ValidationError as error:
        return error_reply(call.id, ErrorCode.INVALID_PARAMS, field_problems(error))
    except register.UnknownCapability as error:
        return error_reply(call.id, ErrorCode.INVALID_PARAMS, str(error))
    except register.ArgumentsNotSupported as error:
        return error_reply(call.id, ErrorCode.UNSUPPORTED_OPERATION, str(error))


def error_reply(call_id: str | int | None, code: ErrorCode, message: str) -> Json:
    info = {
        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
        "reason": code.name,
        "domain": "a2a-protocol.org",
    }
    return {"jsonrpc": "2.0", "id": call_id, "error": {"code": code, "message": message, "data": [info]}}


def _result(call: Call, version_header: str) -> Json:
    version = ".".join(version_header.split(".")[:2]) or "0.3"  # No header means 0.3.
    needed = next((each for each, methods in METHODS.items() if call.method in methods), None)
    if needed is None:
        raise JsonRpcError(ErrorCode.METHOD_NOT_FOUND, "A2A has no such method.")
    if needed != version:
        raise JsonRpcError(
            ErrorCode.VERSION_NOT_SUPPORTED, f"{call.method} needs the header A2A-Version: {needed}."
        )
    if refusal := METHODS[version][call.method]:
        raise JsonRpcError(*refusal)
    if call.method == "ListTasks":
        return {"tasks": [], "nextPageToken": "", "pageSize": 0, "totalSize": 0}
    send = Send.model_validate(call.params)
    return _completed_task(send.message, _answer(send), version)


def _answer(send: Send) -> Json:
    if {"taskPushNotificationConfig", "pushNotificationConfig"} & _given(send.configuration or {}):
        raise JsonRpcError(*NO_PUSH)
    if send.message.taskId:
        raise JsonRpcError(*NO_TASK)
    first, *others = send.message.parts
    if not isinstance(first.get("text"), str):
        raise JsonRpcError(ErrorCode.CONTENT_TYPE_NOT_SUPPORTED, "This door reads only text/plain.")
    capability_id, *more_words = first["text"].split(maxsplit=1) or [""]
    return register.answer(capability_id, with_arguments=bool(more_words or others))


def _completed_task(message: Message, answer: Json, version: str) -> Json:
    def derived_id(purpose: str) -> str:  # The same request must get the same bytes.
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"door:{purpose}:{message.model_dump_json()}"))

    part: Json = {"data": answer}
    task: Json = {"id": derived_id("task"), "contextId": message.contextId or derived_id("context")}
    task["artifacts"] = [{"artifactId": "answer", "parts": [part]}]
    if version == "1.0":
        return {"task": task | {"status": {"state": "TASK_STATE_COMPLETED"}}}
    part["kind"] = "data"
    return task | {"kind": "task", "status": {"state": "completed"}}


def _given(values: Json) -> set[str]:
    return {name for name, value in values.items() if value is not None}
