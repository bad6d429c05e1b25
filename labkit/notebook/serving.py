"""The servers that a learner runs from their cells, and the cards that show those servers' errors."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from IPython.display import DisplayHandle

from labkit import views
from labkit.course.hosting import RunningServer
from labkit.views import View
from stack.launcher import Stack, interrupts_deferred

SHOWN_ERRORS = 3


class Servers:
    def __init__(self, show: Callable[[View], None]) -> None:
        self._show = show
        self._running: dict[int, RunningServer] = {}
        self._names: dict[int, str] = {}
        self._unseen: set[int] = set()  # The ports whose server has raised in the running cell.

    def serve(
        self, stack: Stack, make_app: Callable[..., Any], arguments: Sequence[Any], port: int
    ) -> RunningServer:
        with interrupts_deferred():
            if earlier := self._running.pop(port, None):
                earlier.stop()
            listener = stack.listen(port)
        card, self._names[port] = DisplayHandle(), getattr(make_app, "__name__", "The app")
        server = self._running[port] = RunningServer(
            make_app, arguments, listener, partial(self._on_error, port, card)
        )
        card.display(self._card(port))
        return server

    @property
    def names(self) -> list[str]:
        """Of the functions that made the running servers."""
        return [self._names[port] for port in self._running]

    def before_cell(self, source: str) -> None:
        self._unseen.clear()

    def after_cell(self, source: str) -> None:
        for server in self._running.values():
            server.settle()
        for port in sorted(self._unseen & self._running.keys()):
            title = f"✗ {self._names[port]} raised while this cell ran"
            self._show(views.card(title, self._errors(port, 1), "bad"))

    def close(self) -> None:
        while self._running:
            self._running.popitem()[1].stop()

    def _on_error(self, port: int, card: DisplayHandle) -> None:
        """This runs in the server's thread, also between cells, when the web client is the caller."""
        self._unseen.add(port)
        if port in self._running:
            card.update(self._card(port))

    def _card(self, port: int) -> View:
        server, name = self._running[port], self._names[port]
        where = views.prose(f"It is at `{server.url}`. In a gateway's config, write `localhost:{port}`.")
        if not server.errors:
            return views.card(f"● Serving {name}", where, "plain")
        errors = self._errors(port, SHOWN_ERRORS)
        return views.card(f"✗ Serving {name}, which has raised", where + errors, "bad")

    def _errors(self, port: int, most: int) -> View:
        latest = self._running[port].errors[-most:]
        return views.code("\n\n".join(f"{error.frames}\n{error.summary}".strip("\n") for error in latest))
