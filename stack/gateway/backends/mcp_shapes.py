"""The methods that the gateway knows, and what the `params` of each must hold."""

from typing import Literal

from stack.gateway.typed_json import Shape
from stack.support.json_input import Json


class _Program(Shape):
    name: str
    version: str


class _Capabilities(Shape):
    experimental: dict[str, Json] | None = None
    extensions: dict[str, Json] | None = None
    roots: Json | None = None
    sampling: Json | None = None
    elicitation: Json | None = None


class _Initialize(Shape):
    protocolVersion: str
    capabilities: _Capabilities
    clientInfo: _Program


class _Use(Shape):
    inputResponses: Json | None = None
    requestState: str | None = None


class _Named(_Use):
    name: str
    arguments: Json | None = None


class _Located(_Use):
    uri: str


class _Level(Shape):
    level: Literal["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"]


class _Argument(Shape):
    name: str
    value: str


class _Prompt(_Named):
    type: Literal["ref/prompt"]


class _Resource(_Located):
    type: Literal["ref/resource"]


class _Complete(Shape):
    ref: _Prompt | _Resource
    argument: _Argument


class _Task(Shape):
    taskId: str


class _TaskUpdate(_Task):
    inputResponses: Json


class _Listen(Shape):
    notifications: Json


PARAMS: dict[str, type[Shape]] = {
    "initialize": _Initialize,
    "server/discover": Shape,
    "ping": Shape,
    "logging/setLevel": _Level,
    "tools/list": Shape,
    "prompts/list": Shape,
    "resources/list": Shape,
    "resources/templates/list": Shape,
    "tools/call": _Named,
    "prompts/get": _Named,
    "resources/read": _Located,
    "resources/subscribe": _Located,
    "resources/unsubscribe": _Located,
    "completion/complete": _Complete,
    "tasks/get": _Task,
    "tasks/update": _TaskUpdate,
    "tasks/cancel": _Task,
    "subscriptions/listen": _Listen,
}


def has_valid_params(message: Json) -> bool:
    shape = PARAMS.get(message.get("method", ""))
    if shape is None or "id" not in message:
        return False
    return shape.fits(message.get("params", None if message["method"] == "server/discover" else {}))


def name_key(method: str) -> str | None:
    """The key of `params` that names what the method is used on. The header `Mcp-Name` repeats its value."""
    required = PARAMS.get(method, Shape).model_fields
    return next((key for key in ("name", "uri", "taskId") if key in required), None)
