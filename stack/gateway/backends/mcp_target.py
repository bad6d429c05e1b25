"""One MCP server behind the gateway, as one client's request reaches it."""

import itertools
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from http.client import responses
from typing import Any

from multidict import CIMultiDict

from stack.gateway import sse
from stack.gateway.backends.mcp_errors import METHOD_NOT_FOUND, BadRequest, TargetFailed, TargetRefused
from stack.gateway.backends.mcp_wire import SESSION_HEADER, encoded, routing_headers
from stack.gateway.exchange import Body, Exchange, ProxyError, Response, Runtime, dump_json
from stack.gateway.schema import Address
from stack.support.json_input import Json, dig, objects, parse_json

MAX_PAGES = 64
Events = AsyncIterator[Json]
_NOT_PASSED_ON = (SESSION_HEADER, "accept-encoding", "content-encoding", "content-length")
_TRACE_CONTEXT = ("traceparent", "tracestate", "baggage")
_REQUEST_NUMBERS = itertools.count()


@dataclass
class McpTarget:
    name: str
    address: Address
    session_ids: dict[str, str]  # Of all the targets, by name.
    exchange: Exchange
    runtime: Runtime

    async def ask(self, message: Json) -> Events:
        """What the target sends back: perhaps some notifications, and then its answer."""
        reply = await self.tell(message)
        if message["method"] == "initialize" and SESSION_HEADER in reply.headers:
            self.session_ids[self.name] = reply.headers[SESSION_HEADER]
        if reply.status in (202, 204):
            raise TargetFailed("unexpected 'accepted' response")
        if reply.headers["content-type"].startswith(sse.MEDIA_TYPE):
            return _events(reply.body)
        return _only(_as_event(await reply.body.read()))

    async def tell(self, message: Json) -> Response:
        """The parsed message is sent, because the target might parse the client's own bytes differently."""
        headers, params = self.exchange.headers, message.get("params", {})
        trace = {name: headers[name] for name in _TRACE_CONTEXT if name in headers}
        message = message | {"params": params | {"_meta": (params.get("_meta") or {}) | trace}}
        own = {"content-type": "application/json", "accept": f"{sse.MEDIA_TYPE}, application/json"}
        routing = {name: value and encoded(value) for name, value in routing_headers(message).items()}
        reply = await self._send("POST", own | routing, Body(dump_json(message)))
        if reply.status not in (202, 204):
            _expect_type(reply, sse.MEDIA_TYPE, "application/json")
        return reply

    async def listen(self) -> Events:
        reply = await self._send("GET", {"accept": sse.MEDIA_TYPE}, Body())
        _expect_type(reply, sse.MEDIA_TYPE)
        return _events(reply.body)

    async def close_session(self) -> None:
        if self.name in self.session_ids:
            await self._send("DELETE", {}, Body())

    async def serves(self, kind: str, name: str) -> bool:
        """The gateway's own request names no version in `_meta`, so a modern server refuses it."""
        params: Json = {}
        for _ in range(MAX_PAGES):
            request_id = f"agw-resolve-{next(_REQUEST_NUMBERS)}"
            events = await self.ask(
                {"jsonrpc": "2.0", "id": request_id, "method": f"{kind}s/list", "params": params}
            )
            answer: Json = await anext((event async for event in events if "method" not in event), {})
            if dig(answer, "error", "code") == METHOD_NOT_FOUND:
                return False
            if not isinstance(items := dig(answer, "result", f"{kind}s"), list):
                problem = f"upstream returned a result incompatible with `{kind}s/list`"
                raise BadRequest(dig(answer, "error", "message") or problem)
            found = any(item.get("name") == name for item in objects(items))
            if found or (cursor := answer["result"].get("nextCursor")) is None:
                return found
            params = {"cursor": cursor}
        raise BadRequest(f"exceeded {MAX_PAGES} pages listing {kind}s")

    async def _send(self, method: str, own_headers: Mapping[str, str | None], body: Body) -> Response:
        exchange = self.exchange
        headers = CIMultiDict({name.lower(): exchange.headers[name] for name in exchange.headers})
        own = dict.fromkeys(_NOT_PASSED_ON) | {SESSION_HEADER: self.session_ids.get(self.name), **own_headers}
        for name, value in own.items():
            headers.popall(name, None)
            if value is not None:
                headers[name] = value
        try:
            reply = await self.runtime.upstream.forward(
                exchange, self.address, method, self.address.path, headers, body
            )
        except ProxyError as failure:
            raise TargetFailed(failure) from None
        finally:
            exchange.log["endpoint"] = None  # One request may go to several.
        if reply.status >= 300:
            raise TargetRefused(
                reply, f"{reply.status} {responses.get(reply.status, '<unknown status code>')}"
            )
        return reply


def _expect_type(reply: Response, *types: str) -> None:
    if not (found := reply.headers.get("content-type", "")).startswith(types):
        raise TargetFailed("unexpected content type: " + (f'Some("{found}")' if found else "None"))


def _as_event(content: bytes | None) -> Json:
    try:
        event: Any = None if content is None else parse_json(content)
    except ValueError:
        event = None
    match event:
        case (
            {"jsonrpc": "2.0", "method": str()}
            | {"jsonrpc": "2.0", "id": int() | str(), "result": _}
            | {"jsonrpc": "2.0", "error": {"code": int(), "message": str()}}
        ):
            return event
    raise TargetFailed("the reply is too large or is no JSON-RPC message")


async def _only(event: Json) -> Events:
    yield event


async def _events(body: Body) -> Events:
    try:
        async for data in sse.events(body):
            if data:
                yield _as_event(data)
    except ProxyError as broken:
        raise TargetFailed(broken) from None
