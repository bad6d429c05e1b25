"""Every service listens on loopback only."""

import os
import socket

from stack.support.errors import StackError

LOOPBACK = "127.0.0.1"


def bind(port: int, *, listening: bool = True) -> socket.socket:
    """Take a loopback port. A socket that is not listening reserves the port and refuses connections."""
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
