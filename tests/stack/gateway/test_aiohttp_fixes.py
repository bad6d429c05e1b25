"""`body_of` uses a private aiohttp method. test_proxy.py and test_limits.py cover the other private names."""

import asyncio
from unittest.mock import Mock

import aiohttp
import pytest

from stack.support.aiohttp_fixes import body_of


@pytest.mark.anyio
async def test_the_bytes_before_a_break_come_before_the_error():
    content = aiohttp.StreamReader(Mock(), 2**16, loop=asyncio.get_running_loop())
    content.feed_data(b"last")
    content.set_exception(aiohttp.ClientPayloadError())
    chunks = body_of(Mock(content=content, connection=None))
    assert await anext(chunks) == b"last"
    with pytest.raises(aiohttp.ClientPayloadError):
        await anext(chunks)
