"""The ports that the gateway listens on, and how a new config changes them without a gap."""

import asyncio
import socket
import ssl
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from aiohttp import web

from stack.support.aiohttp_fixes import Connection
from stack.support.errors import StackError
from stack.support.ports import bind
from stack.support.service import Context

IDLE_TIMEOUT_S = 120  # Also ends a connection that never finishes its headers.


class Wanted(NamedTuple):
    handler: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]
    tls: ssl.SSLContext | None = None


class _Open:
    def __init__(self, listening: socket.socket, wanted: Wanted) -> None:
        self.socket = listening
        self.wanted = wanted
        self._accepting: asyncio.Server | None = None
        # Open connections follow a reload too.
        self._http = web.Server(lambda request: self.wanted.handler(request), handler_cancellation=True)
        self._connection = partial(
            Connection, self._http, auto_decompress=False, keepalive_timeout=IDLE_TIMEOUT_S
        )

    async def switch_to(self, wanted: Wanted) -> None:
        before, self.wanted = self.wanted, wanted
        if self._accepting and before.tls is wanted.tls:
            return
        if self._accepting:
            self._accepting.close()
        if bool(before.tls) != bool(wanted.tls):  # Or a plain connection would outlive the move to TLS.
            self._hang_up()
        self._accepting = await asyncio.get_running_loop().create_server(
            self._connection, sock=self.socket.dup(), ssl=wanted.tls, backlog=1024
        )

    def close(self) -> None:
        if self._accepting:
            self._accepting.close()
        self.socket.close()
        self._hang_up()

    def _hang_up(self) -> None:
        for connection in self._http.connections:
            connection.force_close()


class Listeners:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._open: dict[int, _Open] = {}
        self._parked: dict[int, socket.socket] = {}  # Bound but refusing, so that nobody else takes them.

    async def update(self, wanted: Mapping[int, Wanted]) -> None:
        """Listen on exactly these ports. If one cannot be had, nothing changes."""
        added: dict[int, socket.socket] = {}
        try:
            for port in wanted.keys() - self._open.keys():
                if parked := self._parked.pop(port, None):
                    parked.close()
                added[port] = self._context.listen_on(port)
        except StackError:
            for port, listening in added.items():
                listening.close()
                self._park(port)
            raise
        self._open |= {port: _Open(listening, wanted[port]) for port, listening in added.items()}
        for port in (self._open.keys() | self._context.sockets.keys()) - wanted.keys():
            (self._open.pop(port, None) or self._context.sockets.pop(port)).close()
            self._context.ports.tls.discard(port)
            self._park(port)
        for port, listener in self._open.items():
            await listener.switch_to(wanted[port])
            (self._context.ports.tls.add if wanted[port].tls else self._context.ports.tls.discard)(port)

    def close(self) -> None:
        for listener in self._open.values():
            listener.close()

    def _park(self, port: int) -> None:
        with suppress(StackError):
            self._parked[port] = bind(self._context.ports.actual[port], listening=False)
