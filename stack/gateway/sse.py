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
            if _is_cut_short(frame):
                raise processing_failed("the stream ended inside an event")
            yield frame
    except streams.TooLarge:
        raise processing_failed("stream event was too large") from None


def _is_cut_short(frame: bytes) -> bool:
    if frame.endswith((b"\n\n", b"\n\r\n", b"\n\r")):
        return False
    return not frame.endswith(b"\n") or sse.data_in(frame) is not None


async def events(body: Body) -> AsyncIterator[bytes]:
    """The data of each event, for a stream that the gateway reads and does not pass on."""
    try:
        async for data in sse.events(body.chunks(), BUFFER_LIMIT):
            yield data
    except streams.TooLarge:
        raise processing_failed("stream event was too large") from None


def json_in(frame: bytes) -> Any:
    """The frame's data as JSON. It is None for a comment, and for other data such as `[DONE]`."""
    try:
        return parse_json(sse.data_in(without_bom(frame)) or b"")
    except ValueError:
        return None


def frame_of(value: Any) -> bytes:
    return b"data: " + dump_json(value) + b"\n\n"
