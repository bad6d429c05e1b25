"""Every service listens on loopback only."""

import os
import socket

from stack.support.errors import StackError

LOOPBACK = "127.0.0.1"
BACKLOG = 1024


def bind(port: int, *, listening: bool = True) -> socket.socket:
    """Take a loopback port. A socket that is not listening reserves the port and refuses connections."""
    taken = (socket.socket if listening else Reservation)(proto=socket.IPPROTO_TCP)
    try:
        _allow_reuse(taken)
        taken.bind((LOOPBACK, port))
        if isinstance(taken, Reservation):
            taken.connect_to_a_peer()
        else:
            taken.listen(BACKLOG)
    except OSError as error:
        taken.close()
        raise StackError(
            f"Cannot listen on port {port}: {error.strerror}. Stop the program that has it, or use another."
        ) from None
    return taken


def taken_on_every_interface(port: int) -> bool:
    """macOS and Windows let `bind` take the loopback side of such a port from the server that has it."""
    with socket.socket() as probe:  # It never listens.
        try:
            _allow_reuse(probe)
            probe.bind(("", port))
        except OSError:
            return True
    return False


def _allow_reuse(new: socket.socket) -> None:
    """Lets a server take a port that old connections still use. Windows always allows that."""
    if os.name == "posix":  # On Windows this option would let two servers share the port.
        new.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)


class Reservation(socket.socket):
    """One end of an idle connection. It keeps its port, and the system refuses every other caller.

    A socket that is only bound would do on Linux. But macOS gives its callers no answer, so they hang.
    """

    _peer: socket.socket | None = None

    def connect_to_a_peer(self) -> None:
        with socket.create_server((LOOPBACK, 0)) as server:
            self.connect(server.getsockname())
            self._peer = server.accept()[0]

    def close(self) -> None:
        if self._peer:
            self._peer.close()  # The end that closes first waits in TIME_WAIT, and that must not be ours.
        super().close()
