"""Runs a learner's server in a thread of their kernel, and collects its errors.

A learner writes a function that returns an ASGI app. Each start calls it again, so each has fresh state.
"""

import asyncio
import ctypes
import inspect
import logging
import socket
import sysconfig
import threading
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from stack.support.ports import LOOPBACK, bind

MAX_ERRORS = 100
_STOP_TIMEOUT_S = 1
_NOT_THE_LEARNERS = (
    *(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")),
    *(str(Path(__file__).parents[2] / package) for package in ("labkit", "stack")),
)
_serving: ContextVar["RunningServer | None"] = ContextVar("serving", default=None)


class ServerError(NamedTuple):
    summary: str
    frames: str  # The lines of the learner's own code that led to it.


class RunningServer:
    def __init__(
        self,
        make_app: Callable[..., Any],
        arguments: Sequence[Any],
        listener: socket.socket | None = None,
        on_error: Callable[[], object] = lambda: None,
    ) -> None:
        """If `make_app` has a parameter `url`, that is given the server's own address."""
        capture_logs()
        listener = listener or bind(0)
        self.port: int = listener.getsockname()[1]
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.errors: list[ServerError] = []
        self._on_error, self._stopping = on_error, False
        self._started: Future[asyncio.AbstractEventLoop] = Future()
        self._stop = asyncio.Event()
        try:
            app = _app_from(make_app, list(arguments), self.url)
        except BaseException:
            listener.close()
            raise
        self._thread = threading.Thread(target=self._run, args=(app, listener), daemon=True)
        self._thread.start()
        try:
            self._started.result()
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self._stopping = True
        if self._started.done() and not self._started.exception():
            with suppress(RuntimeError):  # Its loop has closed.
                self._started.result().call_soon_threadsafe(self._stop.set)
        for _ in range(3):
            self._thread.join(_STOP_TIMEOUT_S)
            if not self._thread.is_alive():
                return
            # A handler is in a loop that never awaits. Python has no other way to interrupt a thread.
            thread = ctypes.c_ulong(self._thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(SystemExit))

    def settle(self) -> None:
        """An exception is logged just after the reply that it caused. This gives the server time for that."""
        done = threading.Event()
        with suppress(RuntimeError):  # Its loop has closed.
            loop = self._started.result()
            loop.call_soon_threadsafe(loop.call_later, 0.001, done.set)
            done.wait(0.2)

    def note(self, error: ServerError) -> None:
        """An error that repeats is kept once, as the latest."""
        said = self.errors[-1].summary.partition(": ")[2] if self.errors else ""
        # The A2A SDK logs the exception's text once more, without its type or its lines.
        if not self._stopping and not (said and said in error.summary and not error.frames):
            self.errors = [*(one for one in self.errors[1 - MAX_ERRORS :] if one != error), error]
            self._on_error()

    def _run(self, app: Any, listener: socket.socket) -> None:
        _serving.set(self)
        with listener, suppress(BaseException):  # uvicorn has logged why it did not start.
            asyncio.run(self._serve(app, listener))
        if not self._started.done():
            cause = self.errors[0].summary if self.errors else "it gave no reason"
            self._started.set_exception(RuntimeError(f"The app did not start: {cause}"))

    async def _serve(self, app: Any, listener: socket.socket) -> None:
        from stack.support.serving import serve_asgi  # It is slow to import, and most labs serve nothing.

        # uvicorn drops a connection after an exception. A gateway that had kept it would lose a request.
        no_reuse = [("connection", "close")]
        async with serve_asgi(app, listener, lifespan="auto", timeout_graceful_shutdown=0, headers=no_reuse):
            self._started.set_result(asyncio.get_running_loop())
            await self._stop.wait()

    def _ipython_display_(self) -> None:
        """`lab.serve` has shown it already."""


class _ServerLog(logging.Handler):
    """The SDKs catch a handler's exception and log it. That record goes to the server that it came from."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if (server := _serving.get()) is None:
            if logging.lastResort and record.levelno >= logging.WARNING and logging.root.handlers == [self]:
                logging.lastResort.handle(record)
        elif error and record.levelno >= logging.WARNING:
            server.note(_described(error))
        elif record.levelno >= logging.ERROR:
            server.note(ServerError(record.getMessage().strip().rpartition("\n")[2], ""))


_LOG = _ServerLog()


def capture_logs() -> None:
    """With a handler in place, the MCP SDK also adds none of its own, which would print every request."""
    logging.root.addHandler(_LOG)


def _app_from(make_app: Callable[..., Any], arguments: list[Any], url: str) -> Any:
    names = list(inspect.signature(make_app).parameters)
    if "url" in names and names.index("url") < len(arguments):
        arguments.insert(names.index("url"), url)
        app = make_app(*arguments)
    else:
        app = make_app(*arguments, **({"url": url} if "url" in names else {}))
    if callable(app):
        return app
    if inspect.iscoroutine(app):
        app.close()
        raise TypeError("Write the function that makes the app with `def`, not `async def`.")
    remedy = " Return its `streamable_http_app(...)`." if hasattr(app, "streamable_http_app") else ""
    got = "nothing" if app is None else f"a value of type {type(app).__name__}"
    raise TypeError(f"The function must return an ASGI app, and it returned {got}.{remedy}")


def _described(error: BaseException) -> ServerError:
    """A library wraps the learner's exception in its own, so this looks for the one inside."""
    chain = [error]
    while len(chain) < 20 and (inner := _inside(chain[-1])):
        chain.append(inner)
    error = next((one for one in chain if own_frames(one)), chain[-1])
    frames = "".join(traceback.format_list(own_frames(error)[-3:])).rstrip()
    return ServerError(traceback.format_exception_only(error)[0].strip(), frames)


def _inside(error: BaseException) -> BaseException | None:
    return error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__


def own_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """The part of the traceback that is in the learner's code."""
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if not frame.filename.startswith(_NOT_THE_LEARNERS)]
