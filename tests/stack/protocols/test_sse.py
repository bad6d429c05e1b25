"""The expected values are those of section 9.2.6 of the HTML standard."""

import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labkit.wire.sse import sse_data
from stack.gateway.sse import json_in
from stack.protocols import sse
from stack.protocols.chat_stream import read_chunks
from stack.protocols.streams import TooLarge

pytestmark = pytest.mark.anyio
BOM = "\ufeff"


async def read(reader, chunks, limit=1000):
    async def body():
        for chunk in chunks:
            yield chunk

    return [each async for each in reader(body(), limit)]


def by_the_standard(stream):
    """The standard's steps on a whole stream, one line at a time."""
    *lines, _ = re.split(r"\r\n|\n|\r", stream.removeprefix(BOM))
    events, buffer = [], ""
    for line in lines:
        if line == "data" or line.startswith("data:"):
            buffer += line[5:].removeprefix(" ") + "\n"
        elif not line and buffer:
            events.append(buffer[:-1])
            buffer = ""
    return events


@pytest.mark.parametrize(
    ("stream", "events"),
    [
        pytest.param("data: a\ndata: b\n\n", ["a\nb"], id="each line loses one space"),
        pytest.param("data:  a \n\n", [" a "], id="other spaces stay"),
        pytest.param("data: a\ndata\ndata: b\n\n", ["a\n\nb"], id="a field needs no colon"),
        pytest.param("data:\n\n: ping\n\nid: 1\n\n", [""], id="empty data is an event and a comment is not"),
        pytest.param("data: a\n\ndata: b\n", ["a"], id="an unfinished event is dropped"),
        pytest.param(f"{BOM}data: a\n\n", ["a"], id="a byte order mark at the start is skipped"),
        pytest.param(f"data: a\n\n{BOM}data: b\n\n", ["a"], id="a later byte order mark is not"),
        pytest.param("data: a\r\ndata: b\r\rdata: c\n\r\n", ["a\nb", "c"], id="line endings may be mixed"),
        pytest.param("data: a\u2028b\x0bc\x85d\n\n", ["a\u2028b\x0bc\x85d"], id="nothing else ends a line"),
        pytest.param("Data: a\ndata : b\n data: c\n\n", [], id="a field name is compared exactly"),
    ],
)
async def test_the_services_and_the_labs_read_the_same_events(stream, events):
    assert [data.decode() for data in await read(sse.events, [stream.encode()])] == events
    assert list(sse_data([stream])) == list(sse_data(stream)) == by_the_standard(stream) == events


@settings(max_examples=500)
@given(
    st.lists(
        st.sampled_from(["data", "data:", "\ndata: ", ":", " ", "é", BOM, "\n", "\n\n", "\r", "\r\n"]),
        min_size=8,
    ),
    st.lists(st.integers(0, 60)),
)
async def test_any_stream_in_any_chunks_gives_the_standards_events_and_loses_no_byte(pieces, cuts):
    stream = "".join(pieces)
    wire = stream.encode()
    chunks = [wire[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    assert [data.decode() for data in await read(sse.events, chunks)] == by_the_standard(stream)
    assert b"".join(await read(sse.frames, chunks)) == wire


def test_an_event_that_ends_with_cr_does_not_wait_for_a_possible_lf():
    assert list(sse.EventParser().events(b"data: a\r\n\r")) == [b"a"]


@pytest.mark.parametrize("reader", [sse.frames, sse.events])
async def test_the_limit_is_on_one_event_and_not_on_the_stream(reader):
    assert len(await read(reader, [b"data: 1234", b"\n\n"] * 5, limit=10)) == 5
    with pytest.raises(TooLarge):
        await read(reader, [b"data: 1234", b"5"], limit=10)


async def test_the_gateway_reads_the_unfinished_frame_that_it_passes_on():
    frames = await read(sse.frames, [f"{BOM}data: 1\n\n: ping\n\ndata: [DONE]\n\ndata: 2".encode()])
    assert [json_in(frame) for frame in frames] == [1, None, None, 2]


async def test_a_chat_stream_skips_empty_events_and_marks_its_end():
    stream = b': ping\n\ndata:\n\ndata: {"choices": [{"delta": {"content": "Hi"}}]}\n\ndata: [DONE] \n\n'
    chunk, end = await read(read_chunks, [stream])
    assert (chunk.choices[0].delta.content, end) == ("Hi", None)
    with pytest.raises(ValueError, match="Invalid JSON"):
        await read(read_chunks, [b"data: <h1>\n\n"])
