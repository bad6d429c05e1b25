"""Serves the page and its scripts, with the addresses of this stack filled in."""

import asyncio
import html
import json
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web
from yarl import URL

from stack.support.service import Context, Controls
from stack.support.serving import serve_aiohttp

FOLDER = Path(__file__).parent
HANDSHAKE_TIMEOUT_S = 5
# What the page says when it is pointed at another listener of this stack.
OTHER_LISTENERS = {
    "agent": "the agent itself. It answered, but your browser withheld the reply: it has no CORS header that "
    "allows this page. Connect through the gateway.",
    "gateway_mcp": "the gateway's MCP listener, which serves tools and no agent.",
    "gateway_llm": "the gateway's model listener, which serves no agent.",
    "tools": "the MCP server, which serves tools and no agent.",
    "model": "the model, and not an agent.",
}


@asynccontextmanager
async def serve(context: Context) -> AsyncIterator[Controls]:
    listeners = json.dumps({URL(context.url(name)).port: what for name, what in OTHER_LISTENERS.items()})
    page = (FOLDER / "index.html").read_text("utf-8")
    page = page.replace('data-listeners="{}"', f'data-listeners="{html.escape(listeners)}"')
    scripts = {path.name: path.read_text("utf-8") for path in FOLDER.glob("*.js")}

    async def index(_: web.Request) -> web.Response:
        # The file names the course's gateway, so that it also works when served by anything else.
        gateway = await _with_its_scheme(URL(context.url("gateway_a2a")))
        return _file(page.replace("http://127.0.0.1:3001", html.escape(str(gateway))), "text/html")

    async def script(request: web.Request) -> web.Response:
        if (name := request.match_info["name"]) not in scripts:
            raise web.HTTPNotFound
        return _file(scripts[name], "text/javascript")

    app = web.Application()
    app.router.add_get("/", index)
    app.router.add_get("/{name}", script)
    async with serve_aiohttp(app, context.listen("web")):
        yield {}


def _file(text: str, content_type: str) -> web.Response:
    return web.Response(text=text, content_type=content_type, headers={"Cache-Control": "no-store"})


async def _with_its_scheme(gateway: URL) -> URL:
    """Any reload of the config can turn TLS on or off, so this asks the listener with a handshake."""
    # Nothing is sent on this connection, so it does not matter whose certificate it is.
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    try:
        async with asyncio.timeout(HANDSHAKE_TIMEOUT_S):
            _, writer = await asyncio.open_connection(gateway.host, gateway.port, ssl=tls)
    except (ConnectionRefusedError, TimeoutError):
        return gateway
    except OSError:
        return gateway.with_scheme("http")
    writer.transport.abort()
    return gateway.with_scheme("https")
