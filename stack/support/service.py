"""What the launcher hands to a service.

A service module has one entry point:

    @asynccontextmanager
    async def serve(context: Context) -> AsyncIterator[Controls]: ...

It yields once it answers requests, and is resumed to shut down. The controls that it yields are
called over the launcher's private pipe, never over a port. A StackError reaches the user as it is.
"""

import socket
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stack.support.ports import bind

Controls = Mapping[str, Callable[..., Any]]


@dataclass
class Clock:
    """Wall time plus however far a lab has advanced it, so that nobody waits for an expiry."""

    offset: float = 0.0
    frozen_at: float | None = None  # Used in place of wall time, so that only `offset` moves the clock.

    def now(self) -> float:
        return (time.time() if self.frozen_at is None else self.frozen_at) + self.offset


@dataclass
class Context:
    name: str
    state: Path
    settings: dict[str, str]  # Replaces the environment, which a forked process cannot be given.
    clock: Clock
    urls: dict[str, str]  # The origin of each listener of the stack.
    sockets: dict[str, socket.socket]  # This service's own listeners, which the launcher has opened.

    def url(self, listener: str) -> str:
        """The origin of any listener of the stack, such as "agent"."""
        return self.urls[listener]

    def listen(self, listener: str) -> socket.socket:
        """The socket of one of this service's listeners."""
        return self.sockets.pop(listener, None) or bind(int(self.urls[listener].rpartition(":")[2]))
