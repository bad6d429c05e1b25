"""Fixes for how aiohttp handles a broken message. Both use a private name, so its version is pinned."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
from aiohttp import http, web
from aiohttp.streams import EMPTY_PAYLOAD


class Connection(web.RequestHandler):
    """A server's side of one connection, which refuses malformed HTTP at once and quotes none of it."""

    _latest_body: aiohttp.StreamReader = EMPTY_PAYLOAD

    def __init__(self, server: web.Server, **options: Any) -> None:
        options["access_log"] = None
        super().__init__(server, loop=asyncio.get_running_loop(), **options)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._messages:
            message, body = self._messages[-1]
            if isinstance(message, http.RawRequestMessage):
                self._latest_body = body
            elif not self._latest_body.is_eof():
                # aiohttp queues the error as the next request, and leaves this one waiting for its body.
                self._latest_body.set_exception(web.RequestPayloadError())

    def handle_error(
        self,
        request: web.BaseRequest,
        status: int = 500,
        exc: BaseException | None = None,
        message: str | None = None,
    ) -> web.StreamResponse:
        return super().handle_error(request, status, exc, "invalid request" if status == 400 else message)

    def log_exception(self, *args: Any, **details: Any) -> None:
        """aiohttp would log the line that it could not parse, and that line may hold a credential."""
        if not isinstance(details.get("exc_info"), http.HttpProcessingError | web.RequestPayloadError):
            super().log_exception(*args, **details)


async def body_of(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    """Every byte that arrived, and then ClientPayloadError if the body was cut short or malformed."""
    content = response.content

    def wake_reader(_: object = None) -> None:
        # After a malformed chunk aiohttp closes the connection, but does not tell the reader.
        if not content.is_eof() and not content.exception():
            content.set_exception(aiohttp.ClientPayloadError())

    protocol = response.connection.protocol if response.connection else None
    if closed := None if protocol is None else protocol.closed:
        closed.remove_done_callback(_retrieve_exception)  # Left by an earlier reply on this connection.
        closed.add_done_callback(_retrieve_exception)
        closed.add_done_callback(wake_reader)
    else:
        wake_reader()
    try:
        while chunk := await content.readany():
            yield chunk
    except TimeoutError:
        raise
    except (aiohttp.ClientError, http.HttpProcessingError) as error:
        if last := content._read_nowait(-1):  # aiohttp reports the break ahead of the bytes before it.
            yield last
        raise aiohttp.ClientPayloadError("the body was cut short or malformed") from error
    finally:
        if closed:
            closed.remove_done_callback(wake_reader)


def _retrieve_exception(closed: asyncio.Future[None]) -> None:
    """asyncio logs an exception that nobody retrieves, so it would log each connection that was reset."""
    if not closed.cancelled():
        closed.exception()
