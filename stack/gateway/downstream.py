"""The gateway as a server: turn a client's request into an Exchange, and write the Response back."""

import asyncio
import logging
from collections.abc import AsyncIterator

from aiohttp import http, web
from multidict import istr

from stack.gateway import uri
from stack.gateway.exchange import (
    MAX_HEAD_BYTES,
    Body,
    Exchange,
    Handler,
    Headers,
    ProxyError,
    Response,
    processing_failed,
)
from stack.gateway.telemetry.recorder import Telemetry

_HOP_BY_HOP = tuple(map(istr, (
    "connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection", "te",
    "trailer", "transfer-encoding", "upgrade",
)))  # fmt: skip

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
        if not (url := _url(request)):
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
            logger.warning("a reply was cut short: %s", broken)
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
        headers = _end_to_end(request)
        headers.popall("host", None)
        if "cookie" in headers:
            _join_cookies(headers)
        expect: list[str] = headers.popall("expect", [])
        expects_continue = "100-continue" in map(str.lower, expect)
        content = request.content
        body = (
            Body(content.read_nowait())
            if content.is_eof()
            else Body(rest=self._stream(request, expects_continue))
        )
        peer = request.transport and request.transport.get_extra_info("peername")
        return Exchange(
            request.method, url.scheme or request.scheme, url.authority, url.path or "/", url.query,
            headers, body,
            peer or ("unknown", 0), f"HTTP/{request.version.major}.{request.version.minor}", expect,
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


def _url(request: web.BaseRequest) -> uri.Url | None:
    """What the request asks for, or None if it is malformed."""
    try:  # Bytes that are not text would make every rule fail to evaluate, `deny` rules included.
        head = "".join((request.raw_path, *request.headers, *request.headers.values())).encode()
    except UnicodeEncodeError:
        return None
    if len(head) > MAX_HEAD_BYTES or request.method == "CONNECT" or request.version.major != 1:
        return None
    if request.version.minor == 0 and "transfer-encoding" in request.headers:
        return None
    if not (url := uri.parse(request.raw_path)) or url.authority:
        return url
    host = request.headers.get("host", "")
    return url._replace(authority=host) if uri.AUTHORITY.fullmatch(host) else None


def _end_to_end(request: web.BaseRequest) -> Headers:
    """A copy without the headers that describe one connection (RFC 9110, section 7.6.1)."""
    kept = request.headers.copy()
    listed = ",".join(filter(str.isascii, kept.getall("connection", ()))).lower()
    named = [name.strip() for name in listed.split(",")]
    for name in (*named, *_HOP_BY_HOP):
        kept.popall(name, None)
    if "upgrade" in named and (protocol := request.headers.get("upgrade")) is not None:
        kept.update(connection="upgrade", upgrade=protocol)  # Rules can see these. A backend never does.
    if "trailers" in request.headers.get("te", ""):
        kept["te"] = "trailers"
    return kept


def _join_cookies(headers: Headers) -> None:
    """agentgateway writes them anew as one header, without malformed ones and those of its own login."""
    pairs = (
        pair.partition("=") for pair in ";".join(filter(str.isascii, headers.popall("cookie"))).split(";")
    )
    cookies = [f"{name.strip()}={value.strip()}" for name, equals, value in pairs if equals and name.strip()]
    if kept := [cookie for cookie in cookies if not cookie.startswith("agw_oidc_")]:
        headers["cookie"] = "; ".join(kept)
