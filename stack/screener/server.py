"""The screener service: a guard webhook on a port of its own."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette

from stack.protocols import guard_webhook
from stack.support.service import Context, Controls
from stack.support.serving import serve_asgi

MAX_BYTES = 4 * 1024 * 1024  # More than the gateway lets through to a model.


@asynccontextmanager
async def serve(context: Context) -> AsyncIterator[Controls]:
    app = Starlette(routes=guard_webhook.ROUTES, max_body_size=MAX_BYTES)
    async with serve_asgi(app, context.listen("screener")):
        yield {}
