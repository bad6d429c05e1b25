"""Server-sent events, as far as a proxy needs them: cut a stream into frames, and read a frame's data."""

from collections.abc import AsyncIterator
from typing import Any

from stack.gateway.exchange import BUFFER_LIMIT, Body, dump_json, processing_failed
from stack.protocols import sse, streams
from stack.support.json_input import parse_json, without_bom

MEDIA_TYPE = sse.MEDIA_TYPE


async def frames(body: Body) -> AsyncIterator[bytes]:
    try:
        async for frame in sse.frames(body.chunks(), BUFFER_LIMIT):
            yield frame
    except streams.TooLarge:
        raise processing_failed("stream event was too large") from None


def json_in(frame: bytes) -> Any:
    """The frame's data as JSON. It is None for a comment, and for other data such as `[DONE]`.

    An unfinished last frame is read too. The client receives it, so the guards must see it.
    """
    try:
        return parse_json(sse.data_in(without_bom(frame)) or b"")
    except ValueError:
        return None


def frame_of(value: Any) -> bytes:
    return b"data: " + dump_json(value) + b"\n\n"
