"""Serves the register of capabilities over A2A, MCP and REST."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import TypeAdapter, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from stack.door import jsonrpc, register
from stack.door.card import build_card
from stack.protocols import cards, streams
from stack.support.errors import StackError
from stack.support.json_input import Json
from stack.support.service import Context, Controls
from stack.support.serving import LOOPBACK_HOSTS, serve_asgi

MAX_BODY_BYTES = 64 * 1024
NO_ARGUMENTS = {"type": "object", "properties": {}, "additionalProperties": False}


async def a2a(request: Request) -> JSONResponse:
    try:
        body = await streams.gather(request.stream(), MAX_BODY_BYTES)
    except streams.TooLarge:
        message = f"The request is over {MAX_BODY_BYTES} bytes."
        return JSONResponse(jsonrpc.error_reply(None, jsonrpc.ErrorCode.INVALID_REQUEST, message), 413)
    version = request.headers.get("A2A-Version") or request.query_params.get("A2A-Version", "")
    return JSONResponse(jsonrpc.reply(body, version))


async def rest(request: Request) -> JSONResponse:
    try:
        return JSONResponse(
            register.answer(request.path_params["id"], with_arguments=bool(request.url.query))
        )
    except (register.UnknownCapability, register.ArgumentsNotSupported) as error:
        return JSONResponse(
            {"error": str(error)}, 404 if isinstance(error, register.UnknownCapability) else 400
        )


async def list_tools(*_: object) -> types.ListToolsResult:
    return types.ListToolsResult(
        tools=[
            types.Tool(name=each.id, title=each.name, description=each.description, input_schema=NO_ARGUMENTS)
            for each in register.OFFERED
        ]
    )


async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
    try:
        answer = register.answer(call.name, with_arguments=bool(call.arguments))
    except (register.UnknownCapability, register.ArgumentsNotSupported) as error:
        return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
    return types.CallToolResult(
        content=[types.TextContent(text=json.dumps(answer))], structured_content=answer
    )


@asynccontextmanager
async def serve(context: Context) -> AsyncIterator[Controls]:
    listener = context.listen("door")
    card, keys = _card_to_serve(context)
    routes = [
        Route("/", a2a, methods=["POST"]),
        Route("/capabilities/{id}", rest),
        Route("/.well-known/agent-card.json", JSONResponse(card), methods=["GET"]),
        Route("/.well-known/jwks.json", JSONResponse(keys), methods=["GET"]),
    ]
    app = Server("operations-door", on_list_tools=list_tools, on_call_tool=call_tool).streamable_http_app(
        stateless_http=True,
        json_response=True,
        max_request_body_size=MAX_BODY_BYTES,
        custom_starlette_routes=routes,
        transport_security=TransportSecuritySettings(allowed_hosts=LOOPBACK_HOSTS),
    )
    async with serve_asgi(app, listener):
        yield {"build_card": build_card}


def _card_to_serve(context: Context) -> tuple[Json, Json]:
    settings = context.settings
    try:
        in_operation = TypeAdapter(bool).validate_python(settings.get("DOOR_IN_OPERATION", True))
    except ValidationError:
        raise StackError("DOOR_IN_OPERATION must be true or false.") from None
    url = settings.get("DOOR_PUBLIC_URL", f"{context.url('door')}/")
    card = build_card(url if in_operation else None)
    keys: Json = {"keys": []}
    if path := settings.get("DOOR_SIGNING_KEY"):
        key = _read_key(Path(path))
        card, keys = cards.sign(card, key), cards.public_keys(key)
    cards.require_valid(card)
    return card, keys


def _read_key(path: Path) -> Any:
    # The setting is not quoted: it may hold the key itself, given in place of its path.
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise StackError(f"DOOR_SIGNING_KEY must be the path of a JWK file: {error.strerror}.") from None
    except ValueError:
        raise StackError(f"DOOR_SIGNING_KEY: {path} is not JSON. It must hold a private JWK.") from None
