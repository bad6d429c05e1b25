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
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stack.support.ports import Ports, bind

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
    settings: dict[str, str]  # Stands in for the environment, which a forked process cannot be given.
    ports: Ports
    clock: Clock
    listeners: dict[str, int]  # The course's port for each listener of the stack.
    sockets: dict[int, socket.socket] = field(default_factory=dict)

    def url(self, listener: str) -> str:
        """The origin of any listener of the stack, such as "agent"."""
        return self.ports.origin(self.listeners[listener])

    def listen(self, listener: str) -> socket.socket:
        """The socket of one of this service's listeners."""
        return self.listen_on(self.listeners[listener])

    def listen_on(self, course_port: int, *, tls: bool = False) -> socket.socket:
        """A listening loopback socket for a port as the course numbers it."""
        unmapped = 0 if self.ports.free else course_port
        listener = self.sockets.pop(course_port, None) or bind(self.ports.actual.get(course_port, unmapped))
        self.ports.actual[course_port] = listener.getsockname()[1]
        (self.ports.tls.add if tls else self.ports.tls.discard)(course_port)
        return listener
