"""Serves index.html, with the address of this stack's gateway filled in."""

import html
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web

from stack.support.service import Context, Controls
from stack.support.serving import serve_aiohttp


@asynccontextmanager
async def serve(context: Context) -> AsyncIterator[Controls]:
    # The file names the course's gateway, so that it also works when served by anything else.
    page = Path(__file__).with_name("index.html").read_text("utf-8")
    page = page.replace("http://127.0.0.1:3001", html.escape(context.url("gateway_a2a")))

    async def index(_: web.Request) -> web.Response:
        return web.Response(text=page, content_type="text/html", headers={"Cache-Control": "no-store"})

    app = web.Application()
    app.router.add_get("/", index)
    async with serve_aiohttp(app, context.listen("web")):
        yield {}
