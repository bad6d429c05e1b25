"""Configs are written with the course's ports. `Ports` holds the real port for each of them."""

import re
from dataclasses import dataclass, field

from stack.support.ports import LOOPBACK

_LOOPBACK_ADDRESS = re.compile(r"(?<![\w.-])(localhost|127\.0\.0\.1):([0-9]{1,5})(?![\w.])", re.IGNORECASE)


@dataclass
class Ports:
    free: bool  # Whether a port that is not mapped yet gets a free one instead of its own number.
    actual: dict[int, int] = field(default_factory=dict)
    tls: set[int] = field(default_factory=set)
    theirs: set[int] = field(default_factory=set)  # Ports at which a backend is the user's own server.

    def rewrite(self, text: str) -> str:
        """Replace the course's port in every loopback `host:port` of a URL, an origin or an address."""
        return _replace_ports(text, self.actual)

    def rewrite_backend(self, address: str) -> str:
        ours = {port: real for port, real in self.actual.items() if port not in self.theirs}
        return _replace_ports(address, ours, 1)

    def restore(self, text: str) -> str:
        """The reverse of `rewrite`."""
        return _replace_ports(text, {real: port for port, real in self.actual.items()})

    def origin(self, course_port: int, host: str = LOOPBACK) -> str:
        return f"{'https' if course_port in self.tls else 'http'}://{host}:{self.actual[course_port]}"


def _replace_ports(text: str, ports: dict[int, int], count: int = 0) -> str:
    return _LOOPBACK_ADDRESS.sub(
        lambda found: f"{found[1]}:{ports.get(int(found[2]), found[2])}", text, count
    )
