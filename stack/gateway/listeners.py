"""The ports that the gateway listens on, and how a new config changes them without a gap."""

import asyncio
import socket
import ssl
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from aiohttp import web

from stack.gateway.exchange import MAX_HEAD_BYTES, MAX_HEADERS
from stack.support.aiohttp_fixes import Connection
from stack.support.errors import StackError
from stack.support.ports import bind

IDLE_TIMEOUT_S = 120  # Also ends a connection that never finishes its headers.


class Binding(NamedTuple):
    handler: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]
    tls: ssl.SSLContext | None = None


class _OpenPort:
    def __init__(self, listening: socket.socket, binding: Binding) -> None:
        self.socket = listening
        self.binding = binding
        self._accepting: asyncio.Server | None = None
        # Open connections follow a reload too.
        self._http = web.Server(lambda request: self.binding.handler(request), handler_cancellation=True)
        self._connection = partial(
            Connection,
            self._http,
            auto_decompress=False,
            keepalive_timeout=IDLE_TIMEOUT_S,
            max_line_size=MAX_HEAD_BYTES,
            max_field_size=MAX_HEAD_BYTES,
            max_headers=MAX_HEADERS,
        )

    async def switch_to(self, binding: Binding) -> None:
        before, self.binding = self.binding, binding
        if self._accepting and before.tls is binding.tls:
            return
        if self._accepting:
            self._accepting.close()
        if bool(before.tls) != bool(binding.tls):  # A plain connection must not outlive the move to TLS.
            self._close_connections()
        self._accepting = await asyncio.get_running_loop().create_server(
            self._connection, sock=self.socket.dup(), ssl=binding.tls, backlog=1024
        )

    def close(self) -> None:
        if self._accepting:
            self._accepting.close()
        self.socket.close()
        self._close_connections()

    def _close_connections(self) -> None:
        for connection in self._http.connections:
            connection.force_close()


class Listeners:
    def __init__(self, inherited: Iterable[socket.socket]) -> None:
        """`inherited` sockets already listen. One is used if the first config names its port."""
        self._inherited = {one.getsockname()[1]: one for one in inherited}
        self._open: dict[int, _OpenPort] = {}
        self._reserved: dict[int, socket.socket] = {}  # These refuse connections, but keep the port.

    async def update(self, wanted: Mapping[int, Binding]) -> None:
        """Listen on exactly these ports. If one cannot be had, nothing changes."""
        added: dict[int, socket.socket] = {}
        try:
            for port in wanted.keys() - self._open.keys():
                if reserved := self._reserved.pop(port, None):
                    reserved.close()
                added[port] = self._inherited.pop(port) if port in self._inherited else bind(port)
        except StackError:
            for port, listening in added.items():
                listening.close()
                self._reserve(port)
            raise
        self._open |= {port: _OpenPort(listening, wanted[port]) for port, listening in added.items()}
        for port in (self._open.keys() | self._inherited.keys()) - wanted.keys():
            (self._open.pop(port, None) or self._inherited.pop(port)).close()
            self._reserve(port)
        for port, listener in self._open.items():
            await listener.switch_to(wanted[port])

    def close(self) -> None:
        for listener in self._open.values():
            listener.close()

    def _reserve(self, port: int) -> None:
        with suppress(StackError):
            self._reserved[port] = bind(port, listening=False)
