"""Every request of the probe goes through here. It limits their origin, number, size and time."""

import ssl
import time
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import TypeVar

import anyio
import httpx
from anyio.from_thread import BlockingPortal

from labkit.probe.addresses import is_loopback, origin_of
from labkit.probe.results import Finding, StopProbe

T = TypeVar("T")
MAX_REQUESTS = 250
MAX_BYTES = 4 * 2**20
MAX_TIMEOUTS = 3
RUN_TIMEOUT_FACTOR = 20  # A whole run may last this many times the timeout for one reply.


class Deadline:
    """The time by which a whole reply must have arrived. A reader may make it earlier."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self._began = seconds, time.monotonic()
        self._at = self._began + self.seconds
        self.latest_arrival = 0.0  # In seconds from the request.

    def note_arrival(self) -> None:
        self.latest_arrival = time.monotonic() - self._began

    @property
    def left(self) -> float:
        return self._at - time.monotonic()

    def shorten_to(self, seconds: float) -> None:
        self._at = min(self._at, time.monotonic() + seconds)


class BoundedTransport(httpx.BaseTransport):
    """Times the whole reply in an event loop. httpx times each read, so a slow sender never times out."""

    def __init__(self, portal: BlockingPortal, url: httpx.URL, trust: ssl.SSLContext, timeout: float) -> None:
        self.requests = self._timeouts = 0
        self._portal, self._origin, self.timeout = portal, origin_of(url), timeout
        self._run = Deadline(timeout * RUN_TIMEOUT_FACTOR)
        fresh = httpx.Limits(max_keepalive_connections=0)  # A server may close an idle one as we reuse it.
        self._client = httpx.AsyncClient(
            verify=trust, trust_env=not is_loopback(url), timeout=None, limits=fresh
        )

    def close(self) -> None:
        self._portal.call(self._client.aclose)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if origin_of(request.url) != self._origin:
            raise httpx.RequestError(f"{request.url} is not at {self._origin}, so it was not called")
        if self.requests >= MAX_REQUESTS or self._timeouts >= MAX_TIMEOUTS or self._run.left <= 0:
            spent = f"{self.requests} requests, of which {self._timeouts} timed out"
            raise StopProbe(Finding("probe-incomplete", f"The probe reached its limits after {spent}."))
        self.requests += 1
        deadline = Deadline(self.timeout)
        reply = self._with_deadline(deadline, lambda: self._client.send(request, stream=True))
        headers = [(name, value) for name, value in reply.headers.raw if name.lower() != b"content-encoding"]
        body = _Body(self._chunks(reply, deadline), lambda: self._portal.call(reply.aclose))
        return httpx.Response(
            reply.status_code, headers=headers, stream=body, extensions={"deadline": deadline}
        )

    def _chunks(self, reply: httpx.Response, deadline: Deadline) -> Iterator[bytes]:
        # We ask for gzip as clients do, since it often causes buffering. httpx would inflate without limit.
        gzip = reply.headers.get("content-encoding", "").lower() == "gzip"
        inflater, bytes_left = zlib.decompressobj(zlib.MAX_WBITS | 16), MAX_BYTES
        raw: AsyncIterator[bytes] = reply.aiter_raw()
        while chunk := self._with_deadline(deadline, lambda: anext(raw, b"")):
            deadline.note_arrival()
            try:
                plain = inflater.decompress(chunk, bytes_left + 1) if gzip else chunk
            except zlib.error as error:
                raise httpx.DecodingError(f"the reply is not valid gzip: {error}") from None
            bytes_left -= max(len(plain), len(chunk))
            if bytes_left < 0:
                raise httpx.ReadError(f"the reply is over {MAX_BYTES // 2**20} MiB")
            yield plain

    def _with_deadline(self, deadline: Deadline, step: Callable[[], Awaitable[T]]) -> T:
        async def timed() -> T:
            if deadline.left <= 0:
                raise TimeoutError
            with anyio.fail_after(deadline.left):
                return await step()

        try:
            return self._portal.call(timed)
        except TimeoutError:
            self._timeouts += 1
            raise httpx.ReadTimeout(f"no whole reply within {deadline.seconds:g} s") from None
        except (OSError, httpx.InvalidURL, ValueError) as error:  # A TLS alert; a Location that is no URL.
            raise httpx.ReadError(str(error)) from error


class _Body(httpx.SyncByteStream):
    def __init__(self, chunks: Iterator[bytes], on_close: Callable[[], None]) -> None:
        self._chunks, self._on_close = chunks, on_close

    def __iter__(self) -> Iterator[bytes]:
        return self._chunks

    def close(self) -> None:
        self._on_close()
