"""The gateway as a server: turn a client's request into an Exchange, and write the Response back."""

import asyncio
import logging
from collections.abc import AsyncIterator

from aiohttp import http, web

from stack.gateway import uri
from stack.gateway.exchange import Body, Exchange, Handler, ProxyError, Response, processing_failed
from stack.gateway.telemetry.recorder import Telemetry
from stack.gateway.upstream import end_to_end

logger = logging.getLogger("gateway")


class _UnchangedStream(web.StreamResponse):
    """aiohttp adds `Server` and `Content-Type` headers, and its low-level server has no option against it."""

    async def _prepare_headers(self) -> None:
        absent = [name for name in ("server", "content-type") if name not in self.headers]
        await super()._prepare_headers()
        for name in absent:
            self.headers.popall(name, None)


class _UnchangedResponse(_UnchangedStream, web.Response):
    pass


class Downstream:
    def __init__(self, telemetry: Telemetry, client_timeout: float) -> None:
        self._telemetry = telemetry
        self._client_timeout = client_timeout

    async def handle(self, request: web.BaseRequest, router: Handler) -> web.StreamResponse:
        if not _is_well_formed(request) or not (url := uri.parse(request.raw_path)):
            return _UnchangedResponse(status=400, text="invalid request")
        exchange = self._exchange(request, url)
        span = self._telemetry.start_span(exchange)
        response: web.StreamResponse | None = None
        size = 0
        try:
            reply = await _answer(exchange, router)
            if exchange.reply_headers:
                reply.headers.update(exchange.reply_headers)
            if reply.body.rest is None:
                response = _UnchangedResponse(
                    status=reply.status, headers=reply.headers, body=reply.body.head
                )
                size = len(reply.body.head)
                await response.prepare(request)
            else:
                response = _UnchangedStream(status=reply.status, headers=reply.headers)
                await response.prepare(request)
                async for chunk in reply.body.chunks():
                    await response.write(chunk)
                    size += len(chunk)
            await response.write_eof()
        except ProxyError as broken:
            # The status has gone out. Closing without the last chunk is the only way left to say so.
            exchange.log["error"] = str(broken)
            if request.transport:
                request.transport.close()
        except ConnectionError:
            pass  # The client has disconnected, which is not an error.
        finally:
            for cleanup in exchange.cleanups:
                cleanup()
            self._telemetry.record(exchange, None if response is None else response.status, size, span)
        return web.Response() if response is None else response

    def _exchange(self, request: web.BaseRequest, url: uri.Url) -> Exchange:
        headers = end_to_end(request.headers)
        headers.popall("host", None)
        authority = url.authority or request.headers.get("host", "")
        expects_continue = headers.pop("expect", "").lower() == "100-continue"
        content = request.content
        body = (
            Body(content.read_nowait())
            if content.is_eof()
            else Body(rest=self._stream(request, expects_continue))
        )
        peer = request.transport and request.transport.get_extra_info("peername")
        return Exchange(
            request.method, request.scheme, authority, url.path or "/", url.query, headers, body,
            peer or ("unknown", 0), f"HTTP/{request.version.major}.{request.version.minor}",
        )  # fmt: skip

    async def _stream(self, request: web.BaseRequest, expects_continue: bool) -> AsyncIterator[bytes]:
        if expects_continue and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        closing = {"content-type": "text/plain", "connection": "close"}
        while not request.content.at_eof():
            try:
                async with asyncio.timeout(self._client_timeout):
                    chunk = await request.content.readany()
            except TimeoutError:
                raise ProxyError(408, "Timeout", "request body timeout", headers=closing) from None
            except (web.RequestPayloadError, http.HttpProcessingError, ConnectionError):
                raise ProxyError(400, "InvalidRequest", "invalid request", headers=closing) from None
            yield chunk


async def _answer(exchange: Exchange, router: Handler) -> Response:
    try:
        return await router(exchange)
    except ProxyError as refusal:
        return _refuse(exchange, refusal)
    except Exception:
        logger.exception("failed on %s %s", exchange.method, exchange.path)
        return _refuse(exchange, processing_failed("internal error"))


def _refuse(exchange: Exchange, refusal: ProxyError) -> Response:
    exchange.log.update(error=str(refusal), reason=refusal.reason)
    return refusal.reply


def _is_well_formed(request: web.BaseRequest) -> bool:
    """Bytes that are not text would make every rule fail to evaluate, `deny` rules included."""
    try:
        "".join((request.raw_path, *request.headers.values())).encode()
    except UnicodeEncodeError:
        return False
    return request.method != "CONNECT"
