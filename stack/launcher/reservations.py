"""Holds a stack's ports from the moment they are chosen, so that two stacks never race for one."""

import socket
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from stack.launcher.catalog import CORE, COURSE_PORTS, SERVICES
from stack.launcher.port_map import Ports
from stack.support.errors import StackError
from stack.support.ports import LOOPBACK, Reservation, bind, taken_on_every_interface

CAN_LISTEN_ON_A_RESERVED_PORT = sys.platform == "linux"
# These move together, or a second stack could take the port of a service that the first has stopped.
# The model's port moves alone, because Ollama often has it.
_TOGETHER = [port for name in CORE if name != "model" for port in SERVICES[name].ports.values()]


class Reservations:
    def __init__(self, ports: Ports) -> None:
        self.ports = ports
        self.busy_port: int | None = None  # The one that made the stack leave the course's ports.
        self._held: dict[int, socket.socket] = {}
        self._marks: list[socket.socket] = []

    def choose(self, starting: set[int], more: Iterable[int] = ()) -> None:
        """Map the course's ports and `more` where they are not mapped. Those in `starting` listen at once."""
        taken = self.ports.theirs | self.ports.actual.keys()
        for port in [] if self.ports.free else [port for port in _TOGETHER if port not in taken]:
            if not self._claim(port, port in starting):
                self.release()
                self.ports.free, self.busy_port = True, port
                break
        for port in (*COURSE_PORTS.values(), *more):
            if port in self.ports.actual:
                continue
            if port not in self._held and port not in taken and not self.ports.free:
                self._claim(port, port in starting)
            if port not in self._held:
                self._held[port] = bind(0, listening=port in starting)
            self.ports.actual[port] = self._held[port].getsockname()[1]

    def _claim(self, port: int, listening: bool) -> bool:
        """The mark comes first. Only it keeps this stack from a port that another has reserved."""
        if not (mark := _mark(port)):
            return False
        with suppress(StackError):
            if not taken_on_every_interface(port):
                self._held[port] = bind(port, listening=listening)
                self._marks.append(mark)
                return True
        mark.close()
        return False

    @contextmanager
    def adding(self, listeners: Iterable[int]) -> Iterator[None]:
        """Map the ports of a config that are not the course's. They are forgotten if the block raises."""
        added = [port for port in listeners if port not in self.ports.actual]
        try:
            for port in added:
                if self.ports.free:
                    self._held[port] = bind(0, listening=False)
                self.ports.actual[port] = self._held[port].getsockname()[1] if self.ports.free else port
            if not CAN_LISTEN_ON_A_RESERVED_PORT:
                self._release(added)
            yield
        except BaseException:
            self._release(added)
            self.ports.actual = {port: real for port, real in self.ports.actual.items() if port not in added}
            raise

    def hand_over(self, listeners: Mapping[str, int]) -> dict[str, socket.socket]:
        sockets = {}
        for name, port in listeners.items():
            held = self._held.pop(port, None)
            if held and not isinstance(held, Reservation):
                sockets[name] = held
            elif held:
                if not CAN_LISTEN_ON_A_RESERVED_PORT:
                    held.close()
                with held, suppress(StackError):
                    sockets[name] = bind(self.ports.actual[port])
            if name not in sockets and (listener := _bind_once_free(self.ports.actual[port])):
                sockets[name] = listener
        return sockets  # The service binds any that is missing, and says why if it cannot.

    def take_back(self, course_ports: Iterable[int]) -> None:
        for port in course_ports:
            with suppress(StackError):
                if port not in self._held:
                    self._held[port] = bind(self.ports.actual[port], listening=False)

    def release(self) -> None:
        self._release(list(self._held))
        while self._marks:
            self._marks.pop().close()

    def _release(self, ports: Iterable[int]) -> None:
        for port in ports:
            if held := self._held.pop(port, None):
                held.close()


def _bind_once_free(port: int) -> socket.socket | None:
    """On a busy Windows machine, a port can stay in use for a moment after its service was killed."""
    for _ in range(20):
        with suppress(StackError):
            return bind(port)
        time.sleep(0.05)
    return None


def held_by_a_stack(port: int) -> bool:
    if mark := _mark(port):
        mark.close()
    return mark is None


def _mark(port: int) -> socket.socket | None:
    """A stack also holds the UDP port of this number, so that another can tell it from a user's server."""
    mark = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        mark.bind((LOOPBACK, port))
    except OSError:
        mark.close()
        return None
    return mark
