import html
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web

from stack.catalog import COURSE_PORTS
from stack.service import Context, Controls
from stack.serving import serve_aiohttp


@asynccontextmanager
async def serve(context: Context) -> AsyncIterator[Controls]:
    # The file names the course's gateway, so that it also works when served by anything else.
    gateway = COURSE_PORTS["gateway_a2a"]
    page = Path(__file__).with_name("index.html").read_text("utf-8")
    page = page.replace(f"http://127.0.0.1:{gateway}", html.escape(context.ports.origin(gateway)))

    async def index(_: web.Request) -> web.Response:
        return web.Response(text=page, content_type="text/html", headers={"Cache-Control": "no-store"})

    app = web.Application()
    app.router.add_get("/", index)
    async with serve_aiohttp(app, context.listen(COURSE_PORTS["web"])):
        yield {}
