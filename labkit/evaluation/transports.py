"""Two ways to send the agent a message, both in A2A 1.0. Each gives a list of events for the fold."""

from dataclasses import dataclass
from typing import Literal

import httpx

from labkit.wire import a2a
from labkit.wire.a2a import Json
from stack.launcher import IDENTITY_HEADER

Transport = Literal["rest", "a2a"]
CALLER = "eval-harness"
# The agent's own bounds end a slow task. This only ends a wait for an agent that has hung.
PATIENCE_S = 3600


@dataclass(frozen=True)
class Connection:
    http: httpx.Client
    origin: str
    transport: Transport = "a2a"

    def send(self, message: Json) -> list[Json]:
        """What arrived until the task ended or paused. If the connection broke, the last event says so."""
        if self.transport == "rest":
            path, body = "/a2a/v1/rest/message:send", {"message": message}
        else:
            path, body = "/a2a/v1/invoke", a2a.rpc("SendStreamingMessage", message=message)
        # No gateway is on this path to say who is calling, and without a name no approved write lands.
        headers = {"A2A-Version": "1.0", IDENTITY_HEADER: CALLER}
        events: list[Json] = []
        try:
            with self.http.stream(
                "POST", self.origin + path, json=body, headers=headers, timeout=PATIENCE_S
            ) as response:
                if response.status_code != 200:
                    response.read()
                    return [{"error": f"HTTP {response.status_code} {response.text[:300]}".strip()}]
                for event in a2a.events(response):
                    events.append(event)
        except (httpx.RequestError, ValueError) as error:
            events.append(
                {"error": f"The reply broke off or could not be read: {error or type(error).__name__}"}
            )
        return events
