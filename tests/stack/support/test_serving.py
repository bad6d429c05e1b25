"""`serve_asgi` runs the steps of uvicorn's `Server.serve` itself, so this fails if uvicorn changes them."""

import signal
from contextlib import asynccontextmanager

import httpx
import pytest
from starlette.applications import Starlette

from stack.support.ports import LOOPBACK, bind
from stack.support.serving import serve_asgi


@pytest.mark.anyio
async def test_an_app_starts_answers_and_stops_and_signals_are_left_alone():
    steps = []

    @asynccontextmanager
    async def lifespan(_):
        steps.append("started")
        yield
        steps.append("stopped")

    handler, listener = signal.getsignal(signal.SIGTERM), bind(0)
    async with serve_asgi(Starlette(lifespan=lifespan), listener), httpx.AsyncClient(trust_env=False) as http:
        assert steps == ["started"] and signal.getsignal(signal.SIGTERM) == handler
        assert (await http.get(f"http://{LOOPBACK}:{listener.getsockname()[1]}/")).status_code == 404
    assert steps == ["started", "stopped"] and listener.fileno() == -1
