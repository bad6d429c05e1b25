"""The gateway as a client: send one request to a backend and hand back its reply, still streaming."""

import asyncio
import errno
import os
from collections.abc import AsyncIterator

import aiohttp
from yarl import URL

from stack.gateway.exchange import MAX_HEAD_BYTES, MAX_HEADERS, Body, Exchange, Headers, ProxyError, Response
from stack.gateway.schema import Address
from stack.gateway.uri import host_and_port
from stack.support.aiohttp_fixes import body_of
from stack.support.ports import LOOPBACK

CONNECT_TIMEOUT_S = 10


class Upstream:
    def __init__(self) -> None:
        # Idle connections are dropped before a backend would drop them, or a request could be lost.
        self._pooled = _session(aiohttp.TCPConnector(limit=0, keepalive_timeout=2))
        self._single_use = _session(aiohttp.TCPConnector(limit=0, force_close=True))

    async def close(self) -> None:
        await self._pooled.close()
        await self._single_use.close()

    async def forward(
        self, exchange: Exchange, address: Address, method: str, target: str, headers: Headers, body: Body
    ) -> Response:
        """Call one of the route's backends."""
        exchange.log["endpoint"] = f"{address.host}:{address.port}"
        if exchange.keeps_authority or address.host == LOOPBACK:
            host, port = host_and_port(exchange.authority)
            headers["Host"] = host if port in (None, 80) else exchange.authority.rpartition("@")[2]
        else:  # A backend that is given by name sees that name, without the port.
            headers["Host"] = address.host
        return await self.send(exchange, method, address.origin + target, headers, body)

    async def send(self, exchange: Exchange, method: str, url: str, headers: Headers, body: Body) -> Response:
        if headers.popall("connection", None):  # Only HTTP/1.1 is spoken here, so nothing is upgraded.
            headers.popall("upgrade", None)
        if body.rest is None and (body.head or headers.get("content-length") != "0"):
            headers.popall("content-length", None)
        session = self._pooled if exchange.reuse_connection else self._single_use
        call = session.request(
            method,
            _as_written(url),
            # aiohttp keeps a repeated header only if its name is spelled the same each time.
            headers=[(name.lower(), value) for name, value in headers.items()],
            data=(body.head or None) if body.rest is None else body.chunks(),
            allow_redirects=False,
        )
        try:
            if exchange.backend_timeout is None:
                response = await call
            else:
                async with asyncio.timeout(exchange.backend_timeout):
                    response = await call
        except TimeoutError:
            raise ProxyError(504, "Timeout", "upstream call timeout", retryable=True) from None
        except aiohttp.ClientError as error:
            if isinstance(error.__cause__, ProxyError):  # It was the client's body that failed.
                raise error.__cause__ from None
            raise _failure(_describe(error)) from None
        exchange.cleanups.append(response.release)
        content = response.content
        arrived = content.is_eof() and not content.exception()
        body = Body(content.read_nowait()) if arrived else Body(rest=_stream(response))
        body.limit = exchange.body.limit
        kept = response.headers.copy()
        for name in ("connection", "transfer-encoding"):  # The client's connection has its own.
            kept.popall(name, None)
        return Response(response.status, kept, body)


def _as_written(url: str) -> URL:
    parsed = URL(url, encoded=True)
    if url.endswith("?") and not parsed.raw_query_string:  # yarl would drop an empty query.
        return parsed.with_path(f"{parsed.raw_path}?", encoded=True)
    return parsed


def _session(connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
    session = aiohttp.ClientSession(
        connector=connector,
        timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT_S),
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        max_field_size=MAX_HEAD_BYTES,
        max_headers=MAX_HEADERS,
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
    )
    # aiohttp would repeat a GET whose connection broke. Only the `retry` policy may repeat a request.
    session._retry_connection = False
    return session


async def _stream(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    try:
        async for chunk in body_of(response):
            yield chunk
    except aiohttp.ClientPayloadError:
        raise _failure("Body: connection closed before message completed") from None


def _failure(cause: str) -> ProxyError:
    return ProxyError(503, "UpstreamFailure", f"upstream call failed: {cause}", retryable=True)


def _describe(error: aiohttp.ClientError) -> str:
    if isinstance(error, aiohttp.ClientSSLError):
        return "Connect: TLS handshake failed"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "Connect: name not resolved"
    if isinstance(error, aiohttp.ClientConnectorError):
        number = error.errno or errno.ECONNREFUSED
        # On Windows, `strerror` has no words for the errors of sockets.
        refused = isinstance(error.os_error, ConnectionRefusedError)
        return f"Connect: {'Connection refused' if refused else os.strerror(number)} (os error {number})"
    if isinstance(error, aiohttp.ClientResponseError):
        return "SendRequest: invalid HTTP response"
    return "SendRequest: connection closed before message completed"
