"""What the agent's calls to the model, the tools and the specialist have in common."""

import httpcore2  # noqa: F401  (httpx2 would import it on first use, after the fork.)
import httpx2
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from pydantic import HttpUrl

from stack.agent.settings import Settings
from stack.support.outbound import is_remote, tls_context


def trace_headers() -> dict[str, str]:
    headers: dict[str, str] = {}
    TraceContextTextMapPropagator().inject(headers)
    return headers


def sdk_client(url: HttpUrl, settings: Settings, headers: dict[str, str]) -> httpx2.AsyncClient:
    """The HTTP client that the MCP and A2A SDKs take. The agent sets its own deadlines."""

    async def add_trace_headers(request: httpx2.Request) -> None:
        request.headers.update(trace_headers())

    return httpx2.AsyncClient(
        headers=headers,
        verify=tls_context(str(url), settings.ca_file),
        trust_env=is_remote(str(url)),
        timeout=None,
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=2),
        event_hooks={"request": [add_trace_headers]},
    )
