"""Check an A2A call before a2a-sdk reads it, because the SDK answers a bad one with exception text."""

import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from a2a.compat.v0_3 import conversions
from a2a.compat.v0_3.jsonrpc_adapter import JSONRPC03Adapter
from a2a.server import jsonrpc_models
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import build_error_response
from a2a.server.routes import DefaultServerCallContextBuilder
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.types import ListTasksRequest, TaskState
from a2a.utils import errors
from a2a.utils.constants import VERSION_HEADER
from google.protobuf.json_format import ParseDict, ParseError
from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from stack.support.json_input import Json, dig, field_problems

# Each version's methods, and the type that a call must parse as.
Methods = Mapping[str, Mapping[str, Any]]
METHODS: Methods = {"0.3": JSONRPC03Adapter.METHOD_TO_MODEL, "1.0": JsonRpcDispatcher.METHOD_TO_MODEL}


class VersionedContexts(DefaultServerCallContextBuilder):
    def build(self, request: Request) -> ServerCallContext:
        context = super().build(request)
        context.state["headers"][VERSION_HEADER.lower()] = requested_version(request)
        return context


def requested_version(request: Request) -> str:
    """Major.minor, from the header or else the query. A request that names none is a 0.3 request."""
    named = request.headers.get(VERSION_HEADER) or request.query_params.get(VERSION_HEADER) or "0.3"
    numbers = re.fullmatch(r"(\d+\.\d+)(\.\d+)?", named)
    return numbers[1] if numbers else named


def json_rpc_endpoint(
    read: Callable[[bytes], Any],
    answer: Callable[[Request, Json], Awaitable[Response]],
    methods: Methods = METHODS,
) -> Callable[[Request], Awaitable[Response]]:
    """`answer` gets only well-formed calls. It and `read` refuse by raising an A2AError."""

    async def endpoint(request: Request) -> Response:
        call = None
        try:
            call = read(await request.body())
            _check_params(call, _type_of(_method(call), requested_version(request), methods))
            return await answer(request, call)
        except errors.JSONParseError:  # The SDK writes this error only from its class in jsonrpc_models.
            return JSONResponse(build_error_response(None, jsonrpc_models.JSONParseError()))
        except errors.A2AError as error:
            return JSONResponse(build_error_response(_id(call), error))

    return endpoint


def parse_params(params: Mapping[str, Any], request: Any) -> Any:
    """Fill one of 1.0's request messages."""
    if isinstance(request, ListTasksRequest):
        check_state(params.get("status"))
    with as_invalid_params():
        return ParseDict(dict(params), request, ignore_unknown_fields=True)


def check_state(status: object) -> None:
    """Protobuf would read an unknown state as no filter, and list every task."""
    if status and isinstance(status, str) and not status.isdigit() and status not in TaskState.keys():  # noqa: SIM118
        raise errors.InvalidParamsError(f"status must be one of: {', '.join(TaskState.keys())}.")


@contextmanager
def as_invalid_params() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise errors.InvalidParamsError(f"Invalid params. {field_problems(error)}") from None
    except (ParseError, ValueError, TypeError, KeyError, OverflowError) as error:
        # Protobuf names the fields on the way down, and then quotes whatever Python raised.
        path = re.findall(r"Failed to parse (\w{1,40}) field: ", str(error)[:300])
        raise errors.InvalidParamsError(
            f"Invalid params. {'.'.join(path) or 'params'}: a value has the wrong type, or is out of range."
        ) from None


def _id(call: Any) -> str | int | None:
    return given if type(given := dig(call, "id")) in (str, int) else None


def _method(call: Any) -> str:
    match call:
        case {"jsonrpc": "2.0", "method": str(method), **rest} if (
            rest.keys() <= {"id", "params"} and _id(call) is not None
        ):
            if not isinstance(rest.get("params", {}), dict):
                raise errors.InvalidParamsError("params must be an object.")
            return method
    raise errors.InvalidRequestError('Send one object with "jsonrpc": "2.0", an id, a method and its params.')


def _type_of(method: str, version: str, methods: Methods) -> Any:
    if version not in methods:
        raise errors.VersionNotSupportedError(f"This agent speaks A2A {' and '.join(methods)}.")
    needed = next((each for each in methods if method in methods[each]), None)
    if needed is None:
        raise errors.MethodNotFoundError
    if needed != version:
        raise errors.VersionNotSupportedError(
            f"{method} is a {needed} method, and this is a {version} request. Send A2A-Version: {needed}."
        )
    return methods[version][method]


def _check_params(call: Json, kind: Any) -> None:
    if kind in METHODS["1.0"].values():
        parse_params(call.get("params", {}), kind())
        return
    with as_invalid_params():
        request = kind.model_validate(call)
        if call["method"].startswith("message/"):
            conversions.to_core_send_message_request(request)
        elif call["method"] == "tasks/get":
            conversions.to_core_get_task_request(request)
