"""Holds a stack's ports from the moment they are chosen, so that two stacks never race for one."""

import socket
from collections.abc import Iterable
from contextlib import suppress

from stack.launcher.catalog import CORE, COURSE_PORTS, SERVICES
from stack.support.errors import StackError
from stack.support.ports import Ports, bind

# These move together, or a second stack could take the port of a service that the first has stopped.
# The model's port moves alone, because Ollama often has it.
_TOGETHER = [port for name in CORE if name != "model" for port in SERVICES[name].ports.values()]


class Reservations:
    def __init__(self, ports: Ports) -> None:
        self.ports = ports
        self.busy_port: int | None = None  # The one that made the stack leave the course's ports.
        self._held: dict[int, socket.socket] = {}

    def choose(self, starting: set[int]) -> None:
        """Map every course port that is not mapped yet. Those in `starting` listen at once."""
        for port in [] if self.ports.free else _TOGETHER:
            try:
                self._held[port] = bind(port, listening=port in starting)
            except StackError:
                self.release()
                self.ports.free, self.busy_port = True, port
                break
        for port in COURSE_PORTS.values():
            if port in self.ports.actual:
                continue
            if port not in self._held and not self.ports.free:
                with suppress(StackError):
                    self._held[port] = bind(port, listening=port in starting)
            if port not in self._held:
                self._held[port] = bind(0, listening=port in starting)
            self.ports.actual[port] = self._held[port].getsockname()[1]

    def hand_over(self, course_ports: Iterable[int]) -> dict[int, socket.socket]:
        sockets = {}
        for port in course_ports:
            if held := self._held.pop(port, None):
                with suppress(OSError):
                    held.listen(1024)
                    sockets[port] = held
        return sockets  # The service binds any that is missing, and says why if it cannot.

    def take_back(self, course_ports: Iterable[int]) -> None:
        for port in course_ports:
            with suppress(StackError):
                if port not in self._held:
                    self._held[port] = bind(self.ports.actual[port], listening=False)

    def release(self) -> None:
        while self._held:
            self._held.popitem()[1].close()
