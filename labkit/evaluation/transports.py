"""Two ways to send the agent a message, both in A2A 1.0. Each gives a list of events for the fold."""

from typing import Literal

import httpx

from labkit.wire import a2a
from labkit.wire.a2a import Json
from labkit.wire.client import AgentClient
from stack.launcher import IDENTITY_HEADER

Transport = Literal["rest", "a2a"]
CALLER = "eval-harness"
# The agent's own bounds end a slow task. This only ends a wait for an agent that has hung.
TIMEOUT_S = 3600


def send(
    http: httpx.Client, origin: str, transport: Transport, content: str | Json, **ids: str
) -> list[Json]:
    """What arrived until the task ended or paused. If the connection broke, the last event says so."""
    message = a2a.message(content, "1.0", **ids)
    if transport == "rest":
        path, body = f"{a2a.REST_PATH}/message:send", {"message": message}
    else:
        path, body = a2a.RPC_PATH, a2a.rpc("SendStreamingMessage", message=message)
    # No gateway names the caller here, and the agent refuses an approved write that has no name.
    agent = AgentClient(http, origin + path, a2a.VERSION_1_0 | {IDENTITY_HEADER: CALLER})
    events: list[Json] = []
    try:
        with agent.stream(body, timeout=TIMEOUT_S) as response:
            if response.status_code != 200:
                response.read()
                return [{"error": f"HTTP {response.status_code} {response.text[:300]}".strip()}]
            for event in a2a.events(response):
                events.append(event)
    except (httpx.RequestError, ValueError) as error:
        events.append({"error": f"The reply broke off or could not be read: {error or type(error).__name__}"})
    return events
