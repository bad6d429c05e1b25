"""How a check uses a learner's server. The check and the server may be in two processes on one loopback."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from labkit.course.hosting import RunningServer
from labkit.course.trial import AnswerRaised
from stack.support.ports import LOOPBACK

Ask = Callable[..., Any]


class ServerHost:
    """The learner's side. It is called as a function exercise is, so only JSON passes."""

    def __init__(self, make_app: Callable[..., Any]) -> None:
        self._make_app = make_app
        self._servers: list[RunningServer] = []

    def __call__(self, command: str, *arguments: Any) -> Any:
        if command == "start":
            self._servers.append(RunningServer(self._make_app, arguments))
            return self._servers[-1].port
        if command == "stop":
            return self.close(*arguments)
        for server in self._servers:
            server.settle()
        return next((server.errors[-1].summary for server in reversed(self._servers) if server.errors), "")

    def close(self, port: int | None = None) -> None:
        for server in self._servers:
            if port in (None, server.port):
                server.stop()


@dataclass(frozen=True)
class Server:
    """A learner's server, as its check sees it. It stops when the check ends."""

    port: int
    _ask: Ask

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    def stop(self) -> None:
        self._ask("stop", self.port)


Serve = Callable[..., Server]  # What a check is given. Its arguments go to the learner's function.


def start_server(ask: Ask, *arguments: Any) -> Server:
    port = ask("start", *arguments)
    if type(port) is not int or not 0 < port < 2**16:  # It comes from the learner's process.
        raise AnswerRaised("ValueError", "the server has no port")
    return Server(port, ask)
