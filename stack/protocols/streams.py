"""Bytes that arrive in pieces: gather them up to a limit, or cut them into server-sent events."""

import re
from collections.abc import AsyncIterable, AsyncIterator

from stack.support.json_input import without_bom

EVENT_STREAM = "text/event-stream"
_BLANK_LINE = re.compile(rb"(?>\r\n|\n|\r){2}")


class TooLarge(ValueError):
    pass


async def gather(chunks: AsyncIterable[bytes], limit: int) -> bytes:
    whole = bytearray()
    async for chunk in chunks:
        whole += chunk
        if len(whole) > limit:
            raise TooLarge
    return bytes(whole)


async def frames(chunks: AsyncIterable[bytes], limit: int) -> AsyncIterator[bytes]:
    """Each event as soon as it is whole. Joined together, the frames are the stream, byte for byte."""
    pending = bytearray()
    async for chunk in chunks:
        unsearched = max(len(pending) - 3, 0)
        pending += chunk
        while end := _BLANK_LINE.search(pending, unsearched):
            yield bytes(pending[: end.end()])
            del pending[: end.end()]
            unsearched = 0
        if len(pending) > limit:
            raise TooLarge
    if pending:
        yield bytes(pending)


def data_in(frame: bytes) -> bytes:
    """Empty if the frame is only a comment."""
    lines = without_bom(frame).splitlines()
    return b"\n".join(line[5:] for line in lines if line.startswith(b"data:")).strip()
