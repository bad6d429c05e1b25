"""A2A over JSON-RPC and HTTP+JSON. The SDK does the work; this corrects it where it strays from the spec.

It also reads each body before the SDK does, because the SDK answers some bad ones with exception text.
"""

import codecs
import json
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from typing import Any

from a2a.compat.v0_3 import conversions
from a2a.compat.v0_3.jsonrpc_adapter import JSONRPC03Adapter
from a2a.server import jsonrpc_models
from a2a.server.request_handlers import build_error_response
from a2a.server.routes import create_rest_routes
from a2a.server.routes.common import serialize_list_tasks_response
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.types import ListTasksRequest, TaskState
from a2a.utils import errors
from a2a.utils.constants import A2A_JSON_MEDIA_TYPE
from a2a.utils.error_handlers import build_rest_error_payload
from google.protobuf.json_format import ParseDict, ParseError
from pydantic import ValidationError
from sse_starlette import EventSourceResponse
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from stack.agent.admission import CallContexts, requested_version
from stack.agent.handler import Handler
from stack.agent.json_limits import read_json
from stack.world.records import field_problems

Endpoint = Callable[[Request], Awaitable[Response]]
LIST_0_3 = "tasks/list"  # Our addition: 0.3 defines listing only for its other bindings.
METHODS = {
    "0.3": {*JSONRPC03Adapter.METHOD_TO_MODEL, LIST_0_3},
    "1.0": set(JsonRpcDispatcher.METHOD_TO_MODEL),
}


class JsonRpc:
    def __init__(self, handler: Handler) -> None:
        self._handler = handler
        self._contexts = CallContexts()
        self._sdk = JsonRpcDispatcher(handler, self._contexts, enable_v0_3_compat=True)

    async def endpoint(self, request: Request) -> Response:
        request_id = None
        try:
            call = read_json(await request.body())
            if isinstance(call, dict) and type(call.get("id")) in (str, int):
                request_id = call["id"]
            method, version = _method(call), requested_version(request)
            _check_version(method, version)
            if method == LIST_0_3:
                result = await self._list_0_3(call.get("params", {}), request)
                return JSONResponse({"jsonrpc": "2.0", "id": request_id, "result": result})
            _check_params(call, version)
        except errors.JSONParseError:  # The SDK can only write this one from its other class of the name.
            return JSONResponse(build_error_response(None, jsonrpc_models.JSONParseError()))
        except errors.A2AError as error:
            return JSONResponse(build_error_response(request_id, error))
        response = await self._sdk.handle_requests(request)
        if version == "0.3" and isinstance(response, EventSourceResponse):
            response.body_iterator = _final_at_a_pause(response.body_iterator)
        return response

    async def _list_0_3(self, params: dict[str, Any], request: Request) -> dict[str, Any]:
        query = _parse(params, ListTasksRequest())
        page = await self._handler.on_list_tasks(query, self._contexts.build(request))
        hidden = None if query.include_artifacts else {"artifacts"}
        tasks = [
            conversions.to_compat_task(task).model_dump(mode="json", exclude_none=True, exclude=hidden)
            for task in page.tasks
        ]
        return {**serialize_list_tasks_response(page, query.include_artifacts), "tasks": tasks}


def rest_routes(handler: Handler, prefix: str) -> list[Route]:
    def checked(endpoint: Endpoint) -> Endpoint:
        async def check_then_answer(request: Request) -> Response:
            try:
                if requested_version(request) != "1.0":
                    raise errors.VersionNotSupportedError("This interface needs the header A2A-Version: 1.0.")
                if (body := await request.body()) and not isinstance(read_json(body), dict):
                    raise errors.InvalidRequestError("The body must be a JSON object.")
                _check_state(request.query_params.get("status"))
            except errors.A2AError as error:
                if isinstance(error, errors.JSONParseError):  # Which only JSON-RPC has a code for.
                    error = errors.InvalidRequestError(error.message)
                payload = build_rest_error_payload(error)
                return JSONResponse(payload, payload["error"]["code"], media_type=A2A_JSON_MEDIA_TYPE)
            return await endpoint(_with_body(request, body.removeprefix(codecs.BOM_UTF8)))

        return check_then_answer

    # The SDK also mounts every route under /{tenant}, and this agent has no tenants.
    routes = create_rest_routes(handler, CallContexts(), path_prefix=prefix)
    return [Route(r.path, checked(r.endpoint), methods=r.methods) for r in routes if isinstance(r, Route)]


def _with_body(request: Request, body: bytes) -> Request:
    async def receive() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    return Request(request.scope, receive)


def _method(call: Any) -> str:
    match call:
        case {"jsonrpc": "2.0", "method": str(method), "id": str() | int(), **rest} if rest.keys() <= {
            "params"
        } and not isinstance(call["id"], bool):
            if not isinstance(rest.get("params", {}), dict):
                raise errors.InvalidParamsError("params must be an object.")
            return method
    raise errors.InvalidRequestError('Send one object with "jsonrpc": "2.0", an id, a method and its params.')


def _check_version(method: str, version: str) -> None:
    if version not in METHODS:
        raise errors.VersionNotSupportedError(f"This agent speaks A2A {' and '.join(METHODS)}.")
    needed = next((each for each, methods in METHODS.items() if method in methods), None)
    if needed is None:
        raise errors.MethodNotFoundError
    if needed != version:
        raise errors.VersionNotSupportedError(
            f"{method} is a {needed} method, and this is a {version} request. Send A2A-Version: {needed}."
        )


def _check_params(call: dict[str, Any], version: str) -> None:
    if version == "1.0":
        _parse(call.get("params", {}), JsonRpcDispatcher.METHOD_TO_MODEL[call["method"]]())
        return
    model: Any = JSONRPC03Adapter.METHOD_TO_MODEL[call["method"]]
    try:
        request = model.model_validate(call)
        if call["method"].startswith("message/"):
            conversions.to_core_send_message_request(request)
        elif call["method"] == "tasks/get":
            conversions.to_core_get_task_request(request)
    except ValidationError as error:
        raise errors.InvalidParamsError(f"Invalid params. {field_problems(error)}") from None
    except (ValueError, KeyError, ParseError):
        raise errors.InvalidParamsError("A value in params is out of range or badly encoded.") from None


def _parse(params: dict[str, Any], request: Any) -> Any:
    if isinstance(request, ListTasksRequest):
        _check_state(params.get("status"))
    try:
        return ParseDict(params, request, ignore_unknown_fields=True)
    except ParseError as error:  # Its text is about the caller's own JSON, and names the field.
        raise errors.InvalidParamsError(f"Invalid params. {str(error)[:300]}") from None


def _check_state(status: object) -> None:
    """Protobuf would read an unknown state as no filter, and list every task."""
    if status and isinstance(status, str) and not status.isdigit() and status not in TaskState.keys():  # noqa: SIM118
        raise errors.InvalidParamsError(f"status must be one of: {', '.join(TaskState.keys())}.")


async def _final_at_a_pause(events: AsyncIterable[Any]) -> AsyncIterator[Any]:
    """In 0.3, `final` marks a stream's last event. The SDK leaves it false when the task pauses."""
    async for event in events:
        match reply := json.loads(event["data"]):
            case {"result": {"kind": "status-update", "status": {"state": "input-required"}}}:
                reply["result"]["final"] = True
                yield {"data": json.dumps(reply, separators=(",", ":"))}
            case _:
                yield event
