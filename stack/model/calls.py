"""The record of what the model was asked, so that a lab can count calls instead of trusting a claim."""

import asyncio
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

from stack.support.errors import StackError
from stack.support.json_input import Json

MAX_RECORDED_CALLS = 10_000


class CallLog:
    def __init__(self) -> None:
        self._calls: deque[Json] = deque(maxlen=MAX_RECORDED_CALLS)
        self._arrived = self._finished = 0
        self._changed = asyncio.Event()

    def all(self) -> list[Json]:
        return list(self._calls)

    @contextmanager
    def record(self, request: web.Request) -> Iterator[Json]:
        call: Json = {
            "path": request.path,
            "model": None,
            "stream": False,
            "messages": [],
            "tools": [],
            "usage": None,
            "status": None,
            "retry_attempt": request.headers.get("x-retry-attempt"),
            "hung_up": False,
        }
        self._calls.append(call)
        self._arrived += 1
        self._changed.set()
        try:
            yield call
        except (asyncio.CancelledError, ConnectionError):
            call["hung_up"] = True
            raise
        finally:
            self._finished += 1
            self._changed.set()

    async def wait_for(self, count: int, finished: bool = False, timeout_s: float = 30) -> None:
        try:
            async with asyncio.timeout(timeout_s):
                while (seen := self._finished if finished else self._arrived) < count:
                    self._changed.clear()
                    await self._changed.wait()
        except TimeoutError:
            verb = "finished" if finished else "received"
            raise StackError(f"After {timeout_s} s the model had {verb} {seen} calls, not {count}.") from None
