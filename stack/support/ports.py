"""Configs are written with the course's ports. This module decides which real ports stand for them."""

import os
import re
import socket
from dataclasses import dataclass, field

from stack.support.errors import StackError

LOOPBACK = "127.0.0.1"
_LOOPBACK_ADDRESS = re.compile(r"(?<![\w.-])(localhost|127\.0\.0\.1):(\d+)(?![\w.])", re.IGNORECASE)


@dataclass
class Ports:
    free: bool  # Whether a port that is not mapped yet gets a free one instead of its own number.
    actual: dict[int, int] = field(default_factory=dict)
    tls: set[int] = field(default_factory=set)

    def rewrite(self, text: str) -> str:
        """Replace the course's port in every loopback `host:port` of a URL, an origin or an address."""
        return _replace_ports(text, self.actual)

    def restore(self, text: str) -> str:
        """The reverse of `rewrite`."""
        return _replace_ports(text, {real: port for port, real in self.actual.items()})

    def origin(self, course_port: int, host: str = LOOPBACK) -> str:
        return f"{'https' if course_port in self.tls else 'http'}://{host}:{self.actual[course_port]}"


def _replace_ports(text: str, ports: dict[int, int]) -> str:
    return _LOOPBACK_ADDRESS.sub(lambda found: f"{found[1]}:{ports.get(int(found[2]), found[2])}", text)


def bind(port: int, *, listening: bool = True) -> socket.socket:
    """Take a loopback port. Bound but not listening, it stays ours and refuses connections."""
    taken = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name == "posix":  # On Windows this option would let two servers share the port.
            taken.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        taken.bind((LOOPBACK, port))
        if listening:
            taken.listen(1024)
    except OSError as error:
        taken.close()
        raise StackError(
            f"Cannot listen on port {port}: {error.strerror}. Stop the program that has it, or use another."
        ) from None
    return taken
