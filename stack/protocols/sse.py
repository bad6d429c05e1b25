"""Server-sent events, parsed as section 9.2.6 of the HTML standard says. Only the `data` field is read.

A frame is the bytes of the stream up to and including a blank line. A frame with data is an event.
"""

import re
from codecs import BOM_UTF8
from collections.abc import AsyncIterable, AsyncIterator, Iterator

from stack.protocols.streams import TooLarge

MEDIA_TYPE = "text/event-stream"
HEADERS = {"Content-Type": MEDIA_TYPE, "Cache-Control": "no-cache"}
# The last byte of one line ending, then a second line ending. A line ends with CRLF, LF or CR.
_BLANK_LINE = re.compile(rb"\n\n|\n\r\n?|\r\r\n?")


class EventParser:
    """Takes the chunks of one stream in order. A chunk may end anywhere."""

    def __init__(self) -> None:
        self.pending = bytearray()  # The bytes after the last blank line.
        self._at_start = True

    def frames(self, chunk: bytes) -> Iterator[bytes]:
        """The frames that `chunk` completes."""
        pending = self.pending
        start = len(pending) - 1 if pending else 0
        pending += chunk
        while blank_line := _BLANK_LINE.search(pending, start):
            frame = bytes(pending[: blank_line.end()])
            del pending[: blank_line.end()]
            start = 0
            yield frame

    def events(self, chunk: bytes) -> Iterator[bytes]:
        """The data of the events that `chunk` completes."""
        for frame in self.frames(chunk):
            data = data_in(frame.removeprefix(BOM_UTF8) if self._at_start else frame)
            self._at_start = False
            if data is not None:
                yield data


def data_in(frame: bytes) -> bytes | None:
    """The frame's `data` lines, joined. It is None if there are none, as in a comment."""
    values = []
    for line in frame.splitlines():
        field, _, value = line.partition(b":")
        if field == b"data":
            values.append(value.removeprefix(b" "))
    return b"\n".join(values) if values else None


async def frames(chunks: AsyncIterable[bytes], limit: int) -> AsyncIterator[bytes]:
    """For a proxy: each frame, then any unfinished rest. Together they are the stream, byte for byte."""
    parser = EventParser()
    async for chunk in chunks:
        for frame in parser.frames(chunk):
            yield frame
        if len(parser.pending) > limit:
            raise TooLarge
    if parser.pending:
        yield bytes(parser.pending)


async def events(chunks: AsyncIterable[bytes], limit: int) -> AsyncIterator[bytes]:
    """For a client: the data of each event. An event that the end of the stream cuts off is dropped."""
    parser = EventParser()
    async for chunk in chunks:
        for data in parser.events(chunk):
            yield data
        if len(parser.pending) > limit:
            raise TooLarge
