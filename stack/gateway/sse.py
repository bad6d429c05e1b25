"""Server-sent events, as far as a proxy needs them: cut a stream into frames, and read a frame's data."""

import re
from collections.abc import AsyncIterator
from typing import Any

from stack.gateway.exchange import BUFFER_LIMIT, Body, dump_json, parse_json, processing_failed

MEDIA_TYPE = "text/event-stream"
_BLANK_LINE = re.compile(rb"(?>\r\n|\n|\r){2}")


async def frames(body: Body) -> AsyncIterator[bytes]:
    """Each event as soon as it is whole. Joined together, the frames are the stream, byte for byte."""
    pending = bytearray()
    async for chunk in body.chunks():
        unsearched = max(len(pending) - 3, 0)
        pending += chunk
        while end := _BLANK_LINE.search(pending, unsearched):
            yield bytes(pending[: end.end()])
            del pending[: end.end()]
            unsearched = 0
        if len(pending) > BUFFER_LIMIT:
            raise processing_failed("stream event was too large")
    if pending:
        yield bytes(pending)


def json_in(frame: bytes) -> Any:
    """The frame's data, or None if it is a comment or is not JSON, as `[DONE]` is not."""
    lines = frame.removeprefix(b"\xef\xbb\xbf").splitlines()
    try:
        return parse_json(b"\n".join(line[5:] for line in lines if line.startswith(b"data:")))
    except ValueError:
        return None


def frame_of(value: Any) -> bytes:
    return b"data: " + dump_json(value) + b"\n\n"
