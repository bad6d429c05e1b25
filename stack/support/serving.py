"""Serve an application on a socket for as long as a `with` block lasts."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing
from functools import partial
from typing import TYPE_CHECKING, Any

import anyio
import uvicorn
import uvicorn.lifespan.on
import uvicorn.protocols.http.httptools_impl  # Uvicorn would import these late, after the fork.
from starlette.requests import Request
from starlette.responses import Response

if TYPE_CHECKING:
    from aiohttp import web

Endpoint = Callable[[Request], Awaitable[Response]]
# The `Host` values that an MCP server accepts, against DNS rebinding. The gateway sends one without a port,
# which the MCP SDK's default list refuses.
LOOPBACK_HOSTS = ["localhost", "localhost:*", "127.0.0.1", "127.0.0.1:*"]

anyio.get_available_backends()  # This imports anyio's backend once, before the services are forked.


@asynccontextmanager
async def serve_aiohttp(app: "web.Application", listener: socket.socket) -> AsyncIterator[None]:
    from aiohttp import web  # Here, so that a service with no use for it starts sooner.

    from stack.support.aiohttp_fixes import Connection

    runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    assert runner.server
    loop = asyncio.get_running_loop()
    connection = partial(Connection, runner.server)
    try:
        with closing(await loop.create_server(connection, sock=listener, backlog=1024)):
            yield
    finally:
        await runner.cleanup()


@asynccontextmanager
async def serve_asgi(app: Any, listener: socket.socket, **options: Any) -> AsyncIterator[None]:
    """`options` replace these settings of uvicorn."""
    usual: dict[str, Any] = {
        "http": "httptools", "ws": "none", "lifespan": "on", "log_config": None, "access_log": False,
        "proxy_headers": False, "server_header": False, "timeout_graceful_shutdown": 1,
    }  # fmt: skip
    config = uvicorn.Config(app, **(usual | options))
    config.load()
    # Server.serve() would take over the process's signals, which belong to the launcher.
    server = uvicorn.Server(config)
    server.server_state.default_headers = config.encoded_headers  # Server.serve() would set these.
    server.lifespan = config.lifespan_class(config)
    await server.startup([listener])
    try:
        yield
    finally:
        if server.server_state.tasks:
            await server.shutdown([listener])
        else:  # The same steps, without the tenth of a second that it gives to requests in progress.
            for listening in server.servers:
                listening.close()
            for connection in list(server.server_state.connections):
                connection.shutdown()
            listener.close()
            await server.lifespan.shutdown()
