"""The private pipe between the launcher and one of its processes."""

import multiprocessing.reduction
import socket
import sys
from contextlib import suppress
from typing import Any

from stack.launcher import interrupts

TIMEOUT_S = 120  # This only ends a hang, so it is far longer than a start on a busy machine.


class Channel:
    """The launcher's end. It counts the replies that are due, so a wait for one can be given up."""

    def __init__(self, pipe: Any, replies_due: int = 0) -> None:
        self.pipe = pipe
        self.replies_due = replies_due

    def tell(self, message: object) -> None:
        with suppress(OSError):  # A dead process is reported when its reply is read.
            self.pipe.send(message)

    def ask(self, message: object) -> None:
        self.tell(message)
        self.replies_due += 1

    def reply(self, timeout_s: float = TIMEOUT_S) -> Any:
        """The reply to the last question. Raises EOFError if the process has ended, or TimeoutError."""
        reply = None
        while self.replies_due:
            try:
                if not interrupts.wait(self.pipe, timeout_s):
                    break
                self.replies_due -= 1
                reply = self.pipe.recv()
            except (EOFError, OSError):
                self.replies_due += 1
                raise EOFError from None
        if self.replies_due:
            raise TimeoutError
        return reply

    def send_socket(self, sent: socket.socket, pid: int) -> None:
        with suppress(OSError, RuntimeError):  # The process is dead, as in `tell`.
            if sys.platform == "win32":
                self.pipe.send(sent.share(pid))
            else:
                multiprocessing.reduction.send_handle(self.pipe, sent.fileno(), pid)


def receive_socket(pipe: Any) -> socket.socket:
    if sys.platform == "win32":
        return socket.fromshare(pipe.recv())
    received = socket.socket(fileno=multiprocessing.reduction.recv_handle(pipe))
    received.set_inheritable(False)
    return received
