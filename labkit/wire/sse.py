"""Server-sent events, read from the text of an httpx response."""

from collections.abc import Iterable, Iterator

from stack.protocols.sse import EventParser


def sse_data(chunks: Iterable[str]) -> Iterator[str]:
    """The data of each complete event in `response.iter_text()`. An event that is cut off is dropped.

    Do not pass `iter_lines()`: it also breaks lines at U+2028, which an event's JSON may contain.
    """
    parser = EventParser()
    for chunk in chunks:
        for data in parser.events(chunk.encode(errors="surrogatepass")):
            yield data.decode(errors="surrogatepass")
