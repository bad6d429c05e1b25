"""Server-sent events, as the HTML standard parses them."""

import re
from collections.abc import Iterable, Iterator

_LINE_END = re.compile(r"\r\n|\n|\r")


def sse_data(chunks: Iterable[str]) -> Iterator[str]:
    """The data of each complete event in `response.iter_text()`. One that is cut off is dropped."""
    data: list[str] = []
    for line in _lines(chunks):
        field, _, value = line.partition(":")
        if field == "data":
            data.append(value.removeprefix(" "))
        elif not line and data:
            yield "\n".join(data)
            data = []


def _lines(chunks: Iterable[str]) -> Iterator[str]:
    # Not iter_lines(): it also breaks at U+2028 and its like, which may stand inside an event's JSON.
    unfinished: list[str] = []
    after_cr = False
    for chunk in filter(None, chunks):
        *finished, rest = _LINE_END.split(chunk.removeprefix("\n") if after_cr else chunk)
        after_cr = chunk.endswith("\r")
        for line in finished:
            yield "".join(unfinished) + line
            unfinished = []
        unfinished.append(rest)
