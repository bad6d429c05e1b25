"""The methods that the gateway knows, and what the `params` of each must hold."""

from typing import Any, Literal

from stack.gateway.backends.typed_json import Shape


class _Program(Shape):
    name: str
    version: str


class _Initialize(Shape):
    protocolVersion: str
    capabilities: dict[str, Any]
    clientInfo: _Program


class _Named(Shape):
    name: str
    arguments: dict[str, Any] | None = None


class _Located(Shape):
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
    inputResponses: dict[str, Any]


class _Listen(Shape):
    notifications: dict[str, Any]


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


def has_valid_params(message: dict[str, Any]) -> bool:
    shape = PARAMS.get(message.get("method", ""))
    return shape is not None and "id" in message and shape.fits(message.get("params") or {})


def name_key(method: str) -> str | None:
    """The key of `params` that names what the method is used on. The header `Mcp-Name` repeats its value."""
    required = PARAMS.get(method, Shape).model_fields
    return next((key for key in ("name", "uri", "taskId") if key in required), None)
