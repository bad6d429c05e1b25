"""What policies and backends work on: one request, its reply, and the ways to refuse it."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import pydantic_core
from multidict import CIMultiDict

from stack.gateway.schema import Address
from stack.gateway.uri import Url, host_and_port
from stack.support.json_input import parse_json
from stack.support.service import Clock

BUFFER_LIMIT = 2 * 1024 * 1024  # The most of one body that is held in order to look inside it.
MAX_HEAD_BYTES = 60_000  # For a request's URL and headers together.
MAX_HEADERS = 100

Headers = CIMultiDict[str]


class Body:
    """The bytes that have arrived so far, and the stream that the rest comes from."""

    __slots__ = ("head", "limit", "rest")

    def __init__(self, head: bytes = b"", rest: AsyncIterator[bytes] | None = None) -> None:
        self.head = head
        self.rest = rest
        self.limit = BUFFER_LIMIT  # The `buffer` policy changes it.

    async def read(self, limit: int | None = None) -> bytes | None:
        """The whole body, or None if it is over the limit. Either way it can still be forwarded."""
        limit = self.limit if limit is None else limit
        if self.rest is not None:
            held = bytearray(self.head)
            while self.rest is not None and len(held) <= limit:
                if (chunk := await anext(self.rest, None)) is None:
                    self.rest = None
                else:
                    held += chunk
            self.head = bytes(held)
        return self.head if len(self.head) <= limit else None

    async def json(self) -> Any:
        """Raises ValueError if the body is over the limit or is not JSON."""
        if (content := await self.read()) is None:
            raise ValueError("length limit exceeded")
        return parse_json(content)

    async def chunks(self) -> AsyncIterator[bytes]:
        if self.head:
            yield self.head
        if self.rest is not None:
            async for chunk in self.rest:
                yield chunk


@dataclass(slots=True)
class Response:
    status: int
    headers: Headers = field(default_factory=CIMultiDict)
    body: Body = field(default_factory=Body)

    def replace_body(self, body: Body) -> None:
        self.headers.popall("content-length", None)
        self.body = body


class ProxyError(Exception):
    """The gateway answers by itself. `reason` and the message go to the log; the message is the body too."""

    def __init__(
        self,
        status: int,
        reason: str,
        message: str,
        *,
        body: bytes | None = None,
        headers: Mapping[str, str] = {"content-type": "text/plain"},
        retryable: bool = False,
    ) -> None:
        super().__init__(message)
        self.reason = reason
        self.retryable = retryable
        self.reply = Response(status, CIMultiDict(headers), Body(message.encode() if body is None else body))


def processing_failed(cause: str) -> ProxyError:
    return ProxyError(503, "Internal", f"processing failed: {cause}")


class TokenBucket(Protocol):
    def take(self, amount: int) -> None: ...
    def charge(self, amount: int) -> None: ...


@dataclass(slots=True)
class Exchange:
    method: str
    scheme: str
    authority: str  # The Host header: a name and perhaps a port.
    path: str  # As sent, still percent-encoded.
    query: str | None
    headers: Headers
    body: Body
    source: tuple[str, int]
    version: str
    expect: Sequence[str] = ()  # The `Expect` header. The gateway answers it, so only CEL still sees it.
    started: float = field(default_factory=time.perf_counter)

    # Filled in along the way.
    listener: str = "unknown"
    port: int = 0
    route: str | None = None
    path_pattern: str | None = None  # What the route matched, such as `/api/*`. It names the span.
    mcp_times: tuple[int, int] | None = None  # When the `mcp` backend began and ended, in nanoseconds.
    matched_prefix: str = ""
    original_url: Url | None = None  # What the client asked for, if `urlRewrite` has changed it.
    keeps_authority: bool = False  # Whether the backend is sent `authority` in place of its own name.
    backend: str | None = None
    protocol: str = "http"
    backend_timeout: float | None = None
    reuse_connection: bool = True
    token_buckets: tuple[TokenBucket, ...] = ()
    variables: dict[str, Any] = field(default_factory=dict)  # For CEL: `jwt`, `apiKey`, `mcp`, `llm`.
    log: dict[str, Any] = field(default_factory=dict)
    reply_headers: Mapping[str, str] | None = None  # Set on whatever is answered, refusals included.
    cleanups: list[Callable[[], object]] = field(default_factory=list)

    @property
    def hostname(self) -> str:
        return host_and_port(self.authority)[0]

    @property
    def url(self) -> Url:
        return Url(self.scheme, self.authority, self.path, self.query)

    def with_query(self, path: str) -> str:
        return path if self.query is None else f"{path}?{self.query}"

    @property
    def bearer_token(self) -> str | None:
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        return token if scheme.lower() == "bearer" and token and token.isascii() else None


Handler = Callable[[Exchange], Awaitable[Response]]


class UpstreamClient(Protocol):
    async def forward(
        self, exchange: Exchange, address: Address, method: str, target: str, headers: Headers, body: Body
    ) -> Response: ...

    async def send(
        self, exchange: Exchange, method: str, url: str, headers: Headers, body: Body
    ) -> Response: ...


@dataclass(frozen=True)
class Runtime:
    """What outlives a config: policies and backends are built anew at each load, and given this."""

    clock: Clock
    upstream: UpstreamClient
    count_guard: Callable[[str, str], None]  # Takes a prompt guard's phase and action.
    cost: Callable[[Sequence[str | None], int, int], str | None]  # Takes model names and token counts.
    mcp_sessions: dict[str, Any] = field(default_factory=dict)


def dump_json(value: Any) -> bytes:
    return pydantic_core.to_json(value, inf_nan_mode="null")
