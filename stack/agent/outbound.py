"""What the agent's calls to the model, the tools and the specialist have in common."""

import encodings.idna  # noqa: F401
import ssl

# The HTTP clients would import these, and idna above, on first use, which is after the fork.
import anyio._backends._asyncio  # noqa: F401
import httpcore2  # noqa: F401
import httpx2
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from pydantic import HttpUrl

from stack.agent.settings import Settings


def is_remote(url: HttpUrl) -> bool:
    """Only a remote address goes through the proxy that the environment names."""
    return url.host not in ("localhost", "127.0.0.1", "[::1]")


def bearer(secret: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {secret}"} if secret else {}


def trace_headers() -> dict[str, str]:
    headers: dict[str, str] = {}
    TraceContextTextMapPropagator().inject(headers)
    return headers


def tls_context(url: HttpUrl, settings: Settings) -> ssl.SSLContext:
    """Loading the system's authorities is slow, and the lab's own never needs them."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if url.scheme == "https" and (is_remote(url) or not settings.ca_file):
        context.load_default_certs()
    if settings.ca_file:
        context.load_verify_locations(settings.ca_file)
    return context


def sdk_client(url: HttpUrl, settings: Settings, headers: dict[str, str]) -> httpx2.AsyncClient:
    """The HTTP client that the MCP and A2A SDKs take. The agent sets its own deadlines."""

    async def pass_the_trace_on(request: httpx2.Request) -> None:
        request.headers.update(trace_headers())

    return httpx2.AsyncClient(
        headers=headers,
        verify=tls_context(url, settings),
        trust_env=is_remote(url),
        timeout=None,
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=2),
        event_hooks={"request": [pass_the_trace_on]},
    )
