"""Read a client's MCP message, and check that its headers and its body tell the same story.

A policy may decide from `Mcp-Name` while the target acts on the body, so the two must not differ.
"""

import base64
import re

from stack.gateway import sse, typed_json
from stack.gateway.backends import mcp_errors as errors
from stack.gateway.backends.mcp_errors import refusal
from stack.gateway.backends.mcp_shapes import PARAMS, has_valid_params, name_key
from stack.gateway.exchange import Exchange, ProxyError
from stack.support.json_input import Json, dig

SESSION_HEADER, VERSION_HEADER = "mcp-session-id", "mcp-protocol-version"
MODERN = "2026-07-28"  # The first version in which each request stands alone, with no session.
VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", MODERN)
META = "io.modelcontextprotocol/"
_NOT_MODERN = ("initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe")
_ENCODED = re.compile(r"=\?base64\?(.*)\?=", re.DOTALL)


def is_modern(exchange: Exchange) -> bool:
    return exchange.headers.get(VERSION_HEADER) == MODERN


async def read_message(exchange: Exchange) -> Json:
    accept = exchange.headers.get("accept", "")
    if "application/json" not in accept or sse.MEDIA_TYPE not in accept:
        raise refusal(406, "client must accept both application/json and text/event-stream")
    if not exchange.headers.get("content-type", "").startswith("application/json"):
        raise refusal(415, "client must send application/json")
    try:
        if (content := await exchange.body.read()) is None:
            raise ValueError("length limit exceeded")
        message = _as_message(typed_json.parse(content))
    except ValueError as error:
        raise refusal(400, f"fail to deserialize request body: {error}") from None
    is_valid = has_valid_params(message)
    _check_version(exchange, message, is_valid)
    _check_routing_headers(exchange, routing_headers(message, is_valid), message)
    return message


def _as_message(value: object) -> Json:
    params = dig(value, "params")
    if (
        isinstance(value, dict)
        and isinstance(params, dict | None)
        and isinstance(dig(params, "_meta"), dict | None)
    ):
        is_id = type(id_ := value.get("id")) is str or (type(id_) is int and -(2**63) <= id_ < 2**63)
        known = {
            key: value[key] for key in ("jsonrpc", "id", "method", "params") if value.get(key) is not None
        }
        match value:
            case {"jsonrpc": "2.0", "method": str()} if is_id:
                return known
            # No rule is asked about a notification, so a call must not pass as one.
            case {"jsonrpc": "2.0", "method": str(method)} if "id" not in value and method not in PARAMS:
                return known
            case {"jsonrpc": "2.0", "result": _} | {"jsonrpc": "2.0", "error": _} if "method" not in value:
                return known
    raise ValueError("expected one JSON-RPC 2.0 request, notification or response")


def unsupported_version(
    version: str, message: Json | None = None, *, lists_others: bool = False
) -> ProxyError:
    more = {"data": {"supported": VERSIONS, "requested": version}} if lists_others else {}
    return refusal(
        400, f"unsupported MCP protocol version: {version}", message, errors.UNSUPPORTED_VERSION, **more
    )


def _check_version(exchange: Exchange, message: Json, is_valid: bool) -> None:
    method, in_header = message.get("method"), exchange.headers.get(VERSION_HEADER)
    opens = method == "initialize" and is_valid
    if in_header is not None and in_header not in VERSIONS:
        raise unsupported_version(in_header, message, lists_others=not opens)
    if "id" not in message or method is None:
        return
    in_body = dig(message, "params", *(["protocolVersion"] if opens else ["_meta", f"{META}protocolVersion"]))
    if in_header == MODERN and (method in _NOT_MODERN or method not in PARAMS):
        raise refusal(404, f"method not found: {method}", message, errors.METHOD_NOT_FOUND)
    if not isinstance(in_body, str):
        if in_header == MODERN:
            raise errors.BadRequest("_meta.protocolVersion is required for modern requests").refusal(
                message, True
            )
    elif in_header not in (None, in_body):
        raise refusal(400, "MCP protocol version header/body mismatch", message, errors.HEADER_MISMATCH)
    elif in_header is None and in_body >= MODERN:
        raise refusal(400, "invalid MCP protocol version header")


def routing_headers(message: Json, is_valid: bool = True) -> dict[str, str | None]:
    """What these two headers should say about a message."""
    key = name_key(message["method"]) if is_valid else None
    return {"Mcp-Method": message.get("method"), "Mcp-Name": key and message["params"][key]}


def _check_routing_headers(exchange: Exchange, expected: dict[str, str | None], message: Json) -> None:
    def refuse(problem: str) -> ProxyError:
        return refusal(400, problem, message, errors.HEADER_MISMATCH)

    for name, in_body in expected.items():
        if name in exchange.headers or (is_modern(exchange) and in_body is not None):
            if name not in exchange.headers or (in_header := _decoded(exchange.headers[name])) is None:
                raise refuse(f"invalid MCP routing header: {name}")
            if in_body not in (None, in_header):
                raise refuse(f"{name} header/body mismatch")
    for name, value in exchange.headers.items():
        if name.lower().startswith("mcp-param-") and _decoded(value) is None:
            raise refuse("invalid MCP routing header: Mcp-Param-")


def encoded(value: str) -> str:
    """Text that a header cannot carry as it is goes in base64."""
    if value.isascii() and value.isprintable() and value == value.strip() and not _ENCODED.fullmatch(value):
        return value
    return f"=?base64?{base64.b64encode(value.encode()).decode()}?="


def _decoded(value: str) -> str | None:
    if not (wrapped := _ENCODED.fullmatch(value)):
        return value if value.isascii() else None
    try:
        content = base64.b64decode(wrapped[1], validate=True)
        return content.decode() if base64.b64encode(content).decode() == wrapped[1] else None
    except ValueError:
        return None
