"""The `mcp` backend: find the session that a message belongs to, and hand the message to a Relay."""

import time
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress

from stack.gateway import sse
from stack.gateway.backends import mcp_wire as wire
from stack.gateway.backends.mcp_errors import Undelivered, refusal
from stack.gateway.backends.mcp_names import split_name
from stack.gateway.backends.mcp_relay import Relay
from stack.gateway.backends.mcp_replies import GATEWAY_INFO
from stack.gateway.backends.mcp_sessions import Session, Sessions
from stack.gateway.backends.mcp_settings import McpSettings
from stack.gateway.backends.mcp_shapes import has_valid_params
from stack.gateway.backends.mcp_target import McpTarget
from stack.gateway.exchange import Body, Exchange, Response, Runtime
from stack.gateway.policies.mcp_authorization import McpRules
from stack.support.json_input import Json

_INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}


class McpBackend:
    def __init__(self, name: str, settings: McpSettings, rules: McpRules | None, runtime: Runtime) -> None:
        self._settings = settings
        self._rules = rules or McpRules(rules=[])
        self._runtime = runtime
        self._sessions = Sessions(name, settings, runtime.mcp_sessions)
        self._stateful = settings.stateful_mode == "stateful"

    async def __call__(self, exchange: Exchange) -> Response:
        began = time.time_ns()
        message: Json = {}
        try:
            if exchange.path == "/sse":
                raise refusal(405, "the HTTP+SSE transport is not supported")
            if exchange.method == "POST":
                message = await wire.read_message(exchange)
                return await self._post(exchange, message)
            if exchange.method in ("GET", "DELETE") and self._stateful:
                return await self._get_or_delete(exchange)
            raise refusal(405, "method not allowed; must be GET, POST, or DELETE")
        except Undelivered as failure:
            raise failure.refusal(message, wire.is_modern(exchange)) from None
        finally:
            exchange.mcp_times = began, time.time_ns()

    async def _post(self, exchange: Exchange, message: Json) -> Response:
        if self._stateful and (session_id := exchange.headers.get(wire.SESSION_HEADER)) is not None:
            if wire.is_modern(exchange):
                raise refusal(400, "invalid session ID header")
            return await self._relay_in(self._sessions.resume(session_id), session_id, exchange).send(message)
        session = self._sessions.new()
        relay = Relay(session, self._rules, exchange, self._runtime)
        if wire.is_modern(exchange):
            return await relay.send(message)
        opens = message.get("method") == "initialize" and has_valid_params(message)
        if not self._stateful:
            return await self._in_own_session(relay, exchange, message, opens)
        if not opens:
            raise refusal(400, "session header is required for non-initialize requests")
        exchange.log["mcp.session.id"] = str(uuid.uuid4())  # The line is begun before the real id exists.
        reply = await relay.send(message)
        reply.headers[wire.SESSION_HEADER] = self._sessions.open(session)
        return reply

    async def _in_own_session(self, relay: Relay, exchange: Exchange, message: Json, opens: bool) -> Response:
        """Stateless mode: the client keeps no session, so each request gets one of its own."""

        async def then_close(body: Body) -> AsyncIterator[bytes]:
            try:
                async for chunk in body.chunks():
                    yield chunk
            finally:
                await _close(relay)

        try:
            if not opens:
                await self._initialize(relay, exchange, message)
            reply = await relay.send(message)
        except Exception:
            await _close(relay)
            raise
        if reply.body.rest is None:
            await _close(relay)
        else:
            reply.body = Body(rest=then_close(reply.body))
        return reply

    async def _initialize(self, relay: Relay, exchange: Exchange, message: Json) -> None:
        version = exchange.headers.get(wire.VERSION_HEADER, "2025-11-25")
        params = {"protocolVersion": version, "capabilities": {}, "clientInfo": GATEWAY_INFO}
        hello = {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params}
        is_call = message.get("method") in ("tools/call", "prompts/get") and has_valid_params(message)
        only = None
        if is_call and not self._settings.is_unprefixed:  # No other target is needed.
            only, _ = split_name(self._settings, "tool", message["params"]["name"])
        for step in (hello, _INITIALIZED):
            exchange.log["mcp.method.name"] = step["method"]
            try:
                if only is None:
                    await relay.send(step)
                else:
                    await (relay.target(only).ask if "id" in step else relay.target(only).tell)(step)
            except Undelivered as failure:
                raise failure.refusal(step, is_modern=False) from None

    async def _get_or_delete(self, exchange: Exchange) -> Response:
        if (version := exchange.headers.get(wire.VERSION_HEADER)) not in (None, *wire.VERSIONS[:-1]):
            raise wire.unsupported_version(str(version))
        if exchange.method == "GET" and sse.MEDIA_TYPE not in exchange.headers.get("accept", ""):
            raise refusal(406, "client must accept text/event-stream")
        if (session_id := exchange.headers.get(wire.SESSION_HEADER)) is None:
            raise refusal(400, "session ID is required")
        if exchange.method == "GET":
            return await self._relay_in(self._sessions.find(session_id), session_id, exchange).listen()
        if session := self._sessions.close(session_id):
            await _close(self._relay_in(session, session_id, exchange))
        return Response(202)

    def _relay_in(self, session: Session | None, session_id: str, exchange: Exchange) -> Relay:
        if session is None:
            raise refusal(404, "session not found")
        exchange.log["mcp.session.id"] = session_id
        return Relay(session, self._rules, exchange, self._runtime)


async def _close(relay: Relay) -> None:
    with suppress(Undelivered):
        await relay.each(McpTarget.close_session)
