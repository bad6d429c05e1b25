"""HTTP clients for a stack and for one agent."""

import ssl
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import httpx

from labkit.wire import a2a
from stack.launcher import Stack

TIMEOUT_S = 60  # This is so long that a busy machine never changes a result.
Headers = Mapping[str, str]


def client_for(stack: Stack) -> httpx.Client:
    """A plain httpx client that trusts this stack's certificate authority alone and uses no proxy."""
    trust = ssl.create_default_context(cafile=stack.credentials.ca)
    # When agentgateway refuses a request before its body has come, it closes the connection and does not
    # say so. The next request on that connection would be lost.
    limits = httpx.Limits(max_connections=100, max_keepalive_connections=0 if stack.binary else 20)
    return httpx.Client(verify=trust, trust_env=False, timeout=TIMEOUT_S, limits=limits)


def bearer(credential: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {credential}"}


@dataclass(frozen=True)
class AgentClient:
    """Posts A2A bodies to one address, with the same `headers` each time."""

    http: httpx.Client
    url: str
    headers: Headers = field(default_factory=dict)

    def post(self, body: a2a.Json, more_headers: Mapping[str, str] = {}) -> httpx.Response:
        return self.http.post(self.url, json=body, headers={**self.headers, **more_headers})

    def task(self, body: a2a.Json) -> a2a.Json:
        return a2a.task(self.post(body))

    def stream(self, body: a2a.Json, **options: Any) -> AbstractContextManager[httpx.Response]:
        return self.http.stream("POST", self.url, json=body, headers=self.headers, **options)
