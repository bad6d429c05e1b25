"""Response guards on a stream. A sent frame cannot be recalled, so frames are checked in batches first."""

from collections.abc import AsyncIterator

from stack.gateway import sse
from stack.gateway.backends.model_apis import Completions, Text
from stack.gateway.exchange import BUFFER_LIMIT, Exchange, Runtime
from stack.gateway.policies.prompt_guard import GuardSettings, Rejected, run_guards

BATCH_BYTES = 1024
OVERLAP_BYTES = 256  # These are checked again with the next batch, because a match may span both.


async def guarded(
    frames: AsyncIterator[bytes],
    guards: list[GuardSettings],
    api: Completions,
    exchange: Exchange,
    runtime: Runtime,
) -> AsyncIterator[bytes]:
    overlap = b""
    try:
        async for held, text in _batches(frames, api):
            if text:
                # The guards get a copy, so they can reject a stream but never mask it.
                window = Text("assistant", {"content": (overlap + text).decode(errors="ignore")}, "content")
                await run_guards(guards, "Response", [window], exchange, runtime)
                overlap = (overlap + text)[-OVERLAP_BYTES:]
            for frame in held:
                yield frame
    except Rejected as rejected:
        message = rejected.reply.body.head.decode()
        yield sse.frame_of(
            {"error": {"type": "guardrail_blocked", "code": "guardrail_intervention", "message": message}}
        )


async def _batches(
    frames: AsyncIterator[bytes], api: Completions
) -> AsyncIterator[tuple[list[bytes], bytes]]:
    held, text, size = [], b"", 0
    async for frame in frames:
        held.append(frame)
        text += api.streamed_text(sse.json_in(frame)).encode()
        size += len(frame)
        if len(text) >= BATCH_BYTES or size > BUFFER_LIMIT:
            yield held, text
            held, text, size = [], b"", 0
    yield held, text
