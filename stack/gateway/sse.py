"""Server-sent events, as far as a proxy needs them: cut a stream into frames, and read a frame's data."""

from collections.abc import AsyncIterator
from typing import Any

from stack.gateway.exchange import BUFFER_LIMIT, Body, dump_json, processing_failed
from stack.protocols import streams
from stack.support.json_input import parse_json

MEDIA_TYPE = streams.EVENT_STREAM


async def frames(body: Body) -> AsyncIterator[bytes]:
    try:
        async for frame in streams.frames(body.chunks(), BUFFER_LIMIT):
            yield frame
    except streams.TooLarge:
        raise processing_failed("stream event was too large") from None


def json_in(frame: bytes) -> Any:
    """The frame's data, or None if it is a comment or is not JSON, as `[DONE]` is not."""
    try:
        return parse_json(streams.data_in(frame))
    except ValueError:
        return None


def frame_of(value: Any) -> bytes:
    return b"data: " + dump_json(value) + b"\n\n"
