"""A2A over JSON-RPC and HTTP+JSON. The SDK serves both; this corrects it where it differs from the spec."""

import json
from collections.abc import AsyncIterable, AsyncIterator
from typing import Any

from a2a.compat.v0_3 import conversions
from a2a.server.routes import create_rest_routes
from a2a.server.routes.common import serialize_list_tasks_response
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.types import (
    GetTaskRequest,
    ListTaskPushNotificationConfigsRequest,
    ListTasksRequest,
    SendMessageRequest,
    TaskPushNotificationConfig,
)
from a2a.utils import errors, proto_utils
from a2a.utils.constants import A2A_JSON_MEDIA_TYPE
from a2a.utils.error_handlers import build_rest_error_payload
from sse_starlette import EventSourceResponse
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from stack.agent.admission import CallContexts
from stack.agent.handler import A2AHandler
from stack.agent.json_limits import read_json
from stack.protocols.a2a_calls import (
    METHODS,
    as_invalid_params,
    check_state,
    json_rpc_endpoint,
    parse_params,
    requested_version,
)
from stack.support.json_input import Json, without_bom
from stack.support.serving import Endpoint

LIST_0_3 = "tasks/list"  # Our addition: 0.3 defines listing only for its other bindings.
_METHODS = {**METHODS, "0.3": {**METHODS["0.3"], LIST_0_3: ListTasksRequest}}
# The message that the SDK reads each HTTP+JSON operation's body or query into, by the end of its path.
_REST_REQUESTS: dict[tuple[str, str], Any] = {
    ("POST", "message:send"): SendMessageRequest,
    ("POST", "message:stream"): SendMessageRequest,
    ("GET", "tasks"): ListTasksRequest,
    ("GET", "{id}"): GetTaskRequest,
    ("POST", "pushNotificationConfigs"): TaskPushNotificationConfig,
    ("GET", "pushNotificationConfigs"): ListTaskPushNotificationConfigsRequest,
}


class JsonRpc:
    def __init__(self, handler: A2AHandler) -> None:
        self._handler = handler
        self._contexts = CallContexts()
        self._sdk = JsonRpcDispatcher(handler, self._contexts, enable_v0_3_compat=True)
        self.endpoint = json_rpc_endpoint(read_json, self._answer, _METHODS)

    async def _answer(self, request: Request, call: Json) -> Response:
        if call["method"] == LIST_0_3:
            result = await self._list_0_3(call.get("params", {}), request)
            return JSONResponse({"jsonrpc": "2.0", "id": call["id"], "result": result})
        response = await self._sdk.handle_requests(request)
        if requested_version(request) == "0.3" and isinstance(response, EventSourceResponse):
            response.body_iterator = _final_at_a_pause(response.body_iterator)
        return response

    async def _list_0_3(self, params: Json, request: Request) -> Json:
        query = parse_params(params, ListTasksRequest())
        page = await self._handler.on_list_tasks(query, self._contexts.build(request))
        hidden = None if query.include_artifacts else {"artifacts"}
        tasks = [
            conversions.to_compat_task(task).model_dump(mode="json", exclude_none=True, exclude=hidden)
            for task in page.tasks
        ]
        return {**serialize_list_tasks_response(page, query.include_artifacts), "tasks": tasks}


def rest_routes(handler: A2AHandler, prefix: str) -> list[Route]:
    def checked(path: str, endpoint: Endpoint) -> Endpoint:
        async def check_then_answer(request: Request) -> Response:
            try:
                _check_rest(request, body := await request.body(), path)
            except errors.A2AError as error:
                if isinstance(error, errors.JSONParseError):  # Only JSON-RPC has a code for this error.
                    error = errors.InvalidRequestError(error.message)
                payload = build_rest_error_payload(error)
                return JSONResponse(payload, payload["error"]["code"], media_type=A2A_JSON_MEDIA_TYPE)
            return await endpoint(_with_body(request, without_bom(body) or b"{}"))

        return check_then_answer

    # The SDK also mounts every route under /{tenant}, and this agent has no tenants.
    routes = create_rest_routes(handler, CallContexts(), path_prefix=prefix)
    return [
        Route(r.path, checked(r.path, r.endpoint), methods=r.methods) for r in routes if isinstance(r, Route)
    ]


def _with_body(request: Request, body: bytes) -> Request:
    async def receive() -> Json:
        return {"type": "http.request", "body": body}

    return Request(request.scope, receive)


def _check_rest(request: Request, body: bytes, path: str) -> None:
    if requested_version(request) != "1.0":
        raise errors.VersionNotSupportedError("This interface needs the header A2A-Version: 1.0.")
    if not isinstance(params := read_json(body or b"{}"), dict):
        raise errors.InvalidRequestError("The body must be a JSON object.")
    check_state(request.query_params.get("status"))
    if kind := _REST_REQUESTS.get((request.method, path.rpartition("/")[2])):
        if request.method == "POST":
            parse_params(params, kind())
        else:
            with as_invalid_params():
                proto_utils.parse_params(request.query_params, kind())


async def _final_at_a_pause(events: AsyncIterable[Any]) -> AsyncIterator[Any]:
    """In 0.3, `final` marks a stream's last event. The SDK leaves it false when the task pauses."""
    async for event in events:
        match reply := json.loads(event["data"]):
            case {"result": {"kind": "status-update", "status": {"state": "input-required"}}}:
                reply["result"]["final"] = True
                yield {"data": json.dumps(reply, separators=(",", ":"))}
            case _:
                yield event
