"""MCP's Streamable HTTP transport, on the side that faces the client: messages, sessions and errors."""

import base64
import re
import secrets
from collections.abc import Collection

from multidict import CIMultiDict

from stack.gateway import sse
from stack.gateway.exchange import Body, Exchange, ProxyError, Response, dump_json, media_type
from stack.support.json_input import Json, dig, parse_json

SESSION_HEADER = "mcp-session-id"
FIRST_SESSIONLESS_VERSION = "2026-07-28"
GATEWAY_INFO = {"name": "a2a-gateway-lab", "version": "1"}
METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = -32601, -32602, -32603

Sessions = dict[str, str]  # For each target that is in the session, its own session id, or "" if it has none.


def refusal(status: int, problem: str) -> ProxyError:
    return ProxyError(status, "MCP", f"mcp: {problem}")


def rpc_error(status: int, message: Json, code: int, problem: str) -> ProxyError:
    body = dump_json({"jsonrpc": "2.0", "id": message.get("id"), "error": {"code": code, "message": problem}})
    return ProxyError(
        status, "MCP", f"mcp: {problem}", body=body, headers={"content-type": "application/json"}
    )


def event_stream(body: Body) -> Response:
    return Response(200, CIMultiDict({"content-type": sse.MEDIA_TYPE, "cache-control": "no-cache"}), body)


def result_of(message: Json, result: Json) -> Response:
    return event_stream(Body(sse.frame_of({"jsonrpc": "2.0", "id": message["id"], "result": result})))


def is_sessionless(exchange: Exchange) -> bool:
    version = exchange.headers.get("mcp-protocol-version", "")
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", version)) and version >= FIRST_SESSIONLESS_VERSION


async def read_message(exchange: Exchange) -> Json:
    accept = ",".join(exchange.headers.getall("accept", ()))
    if "application/json" not in accept or sse.MEDIA_TYPE not in accept:
        raise refusal(406, "client must accept both application/json and text/event-stream")
    if media_type(exchange.headers) != "application/json":
        raise refusal(415, "client must send application/json")
    try:
        message = await exchange.body.json()
    except ValueError as error:
        raise refusal(400, f"fail to deserialize request body: {error}") from None
    if dig(message, "jsonrpc") != "2.0" or not isinstance(message.get("params"), dict | None):
        raise refusal(400, "fail to deserialize request body: expected one JSON-RPC 2.0 message")
    match message:
        case {"method": str(), "id": str() | int()}:
            return message
        case {"method": str(method)} if method.startswith("notifications/") and "id" not in message:
            return message
        case {"id": _, "result": _} | {"id": _, "error": _} if "method" not in message:
            return message
    raise refusal(400, "fail to deserialize request body: expected a request, a notification or a response")


def encode_session(backend: str, targets: Collection[str], sessions: Sessions) -> str:
    """The id carries the whole session, so the gateway stores nothing and a restart loses nothing."""
    state = {
        "backend": backend,
        "targets": list(targets),
        "sessions": sessions,
        "nonce": secrets.token_hex(8),
    }
    return base64.urlsafe_b64encode(dump_json(state)).decode().rstrip("=")


def decode_session(exchange: Exchange, backend: str, targets: Collection[str]) -> Sessions:
    if not (encoded := exchange.headers.get(SESSION_HEADER)):
        raise refusal(400, "session header is required for non-initialize requests")
    try:
        state = parse_json(base64.urlsafe_b64decode(encoded + "=="))
    except ValueError:
        state = None
    sessions = dig(state, "sessions")
    if not isinstance(sessions, dict) or not all(
        isinstance(session, str) and re.fullmatch("[!-~]*", session) for session in sessions.values()
    ):
        raise refusal(400, "invalid session ID header")
    if (state.get("backend"), state.get("targets")) != (backend, list(targets)):
        raise refusal(404, "session not found")
    if not sessions or not all(name in targets for name in sessions):
        raise refusal(400, "invalid session ID header")
    exchange.log["mcp.session.id"] = encoded
    return sessions


def merge_results(results: list[Json]) -> Json:
    """One `initialize` or `server/discover` result, which offers only what every server does."""
    merged = {key: value for key, value in results[0].items() if key != "instructions"}
    if "capabilities" in merged:
        offered = (
            kind
            for kind in ("tools", "prompts", "resources")
            if all(dig(result, "capabilities", kind) is not None for result in results)
        )
        merged["capabilities"] = {"tools": {}} | {kind: {} for kind in offered}
    if "protocolVersion" in merged:
        merged["protocolVersion"] = min(str(result.get("protocolVersion")) for result in results)
        merged["serverInfo"] = GATEWAY_INFO
    if isinstance(versions := merged.get("supportedVersions"), list):
        merged["supportedVersions"] = [
            v for v in versions if all(v in (result.get("supportedVersions") or ()) for result in results)
        ]
    return merged
