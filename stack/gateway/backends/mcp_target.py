"""One MCP server behind the gateway, as one client's request reaches it."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field

from stack.gateway import sse
from stack.gateway.backends.mcp_wire import (
    GATEWAY_INFO,
    INTERNAL_ERROR,
    SESSION_HEADER,
    event_stream,
    rpc_error,
)
from stack.gateway.exchange import Body, Exchange, ProxyError, Response, Runtime, dump_json, media_type
from stack.gateway.schema import Address
from stack.support.json_input import Json, dig, objects

MAX_PAGES = 100
_INITIALIZE_PARAMS = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": GATEWAY_INFO}


class TargetError(Exception):
    """The target answered with an error of its own, which goes to the client as it is."""

    def __init__(self, reply: Response) -> None:
        self.reply = reply


@dataclass
class McpTarget:
    name: str
    address: Address
    session: str
    exchange: Exchange
    runtime: Runtime
    renamed: dict[str, str] = field(default_factory=dict)  # The client's name for a tool, and the target's.

    async def send(self, message: Json | None, method: str = "POST") -> Response:
        headers = self.exchange.headers.copy()
        # Replaying events after `last-event-id` could hand out a list that was never filtered.
        for name in (SESSION_HEADER, "accept-encoding", "last-event-id"):
            headers.popall(name, None)
        if self.session:
            headers[SESSION_HEADER] = self.session
        if (name := headers.get("mcp-name", "")) in self.renamed:
            headers["mcp-name"] = self.renamed[name]
        if (
            "mcp-method" in headers
            and message
            and message.get("method") != self.exchange.log["mcp.method.name"]
        ):
            headers["mcp-method"] = message["method"]  # A request of the gateway's own.
            headers.popall("mcp-name", None)
        # The parsed message is sent, because the target might parse the client's own bytes differently.
        body = Body(dump_json(message)) if message else Body()
        try:
            reply = await self.runtime.upstream.forward(
                self.exchange, self.address, method, self.address.path, headers, body
            )
        except ProxyError as failure:
            raise self._failed(message or {}, f"http request failed: {failure}") from None
        self.session = reply.headers.popall(SESSION_HEADER, [self.session])[0]
        if not 200 <= reply.status < 300:
            raise TargetError(reply)
        return reply

    async def relay(self, message: Json | None, method: str = "POST") -> Response:
        """Pass on whatever the target answers, progress included, as it comes."""
        reply = await self.send(message, method)
        if media_type(reply.headers) == sse.MEDIA_TYPE:
            return event_stream(Body(rest=(sse.frame_of(event) async for event in _events(reply.body))))
        return event_stream(Body(sse.frame_of(await self._answer(message or {}, reply))))

    async def ask(self, message: Json) -> Json:
        """The `result` of a request."""
        answer = await self._answer(message, await self.send(message))
        if not isinstance(answer.get("result"), dict):
            raise TargetError(event_stream(Body(sse.frame_of(answer))))
        return answer["result"]

    async def list_all(self, message: Json, key: str) -> Json:
        """One result that holds every page, since one cursor could not stand for several targets."""
        items: list[Json] = []
        for _ in range(MAX_PAGES):
            result = await self.ask(message)
            items += objects(result.get(key))
            if not (cursor := result.pop("nextCursor", None)):
                return result | {key: items}
            message = message | {"params": (message.get("params") or {}) | {"cursor": cursor}}
        raise self._failed(message, f"the list has more than {MAX_PAGES} pages")

    async def open_own_session(self, request_id: object) -> None:
        version = self.exchange.headers.get("mcp-protocol-version", _INITIALIZE_PARAMS["protocolVersion"])
        params = _INITIALIZE_PARAMS | {"protocolVersion": version}
        await self.ask({"jsonrpc": "2.0", "id": request_id, "method": "initialize", "params": params})
        await self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    async def close_session(self) -> None:
        if self.session:
            with suppress(ProxyError, TargetError):
                await self.send(None, "DELETE")

    async def _answer(self, message: Json, reply: Response) -> Json:
        try:
            if media_type(reply.headers) != sse.MEDIA_TYPE:
                if isinstance(answer := await reply.body.json(), dict):
                    return answer
            else:
                async for event in _events(reply.body):
                    if "method" not in event and dig(event, "id") == message.get("id"):
                        return event
        except (ValueError, ProxyError) as error:
            raise self._failed(message, f"invalid reply: {error}") from None
        raise self._failed(message, "the reply holds no answer")

    def _failed(self, message: Json, cause: str) -> ProxyError:
        return rpc_error(
            500, message, INTERNAL_ERROR, f"failed to send message: http upstream error: {cause}"
        )


async def _events(body: Body) -> AsyncIterator[Json]:
    async for frame in sse.frames(body):
        if isinstance(event := sse.json_in(frame), dict):
            yield event
