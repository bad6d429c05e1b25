"""Read a body that arrives in chunks, up to a size limit."""

from collections.abc import AsyncIterable


class TooLarge(ValueError):
    pass


async def gather(chunks: AsyncIterable[bytes], limit: int) -> bytes:
    whole = bytearray()
    async for chunk in chunks:
        whole += chunk
        if len(whole) > limit:
            raise TooLarge
    return bytes(whole)
