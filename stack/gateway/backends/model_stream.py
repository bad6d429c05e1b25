"""Response guards on a stream. A sent frame cannot be recalled, so frames are checked in batches first."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from stack.gateway import sse
from stack.gateway.exchange import BUFFER_LIMIT, Exchange, ProxyError, Runtime
from stack.gateway.policies.guard_text import Edit, Message
from stack.gateway.policies.prompt_guard import GuardSettings

BATCH_BYTES = 1024
OVERLAP_BYTES = 256  # These are checked again with the next batch, because a match may span both.


@dataclass
class _Window:
    """A copy of the text, so the guards can reject a stream but never mask it."""

    text: str

    def edit(self, change: Edit) -> None:
        change(self.text)

    def messages(self) -> list[Message]:
        return [Message(role="assistant", content=self.text)]

    def replace(self, messages: list[Message]) -> None:
        pass


async def guarded(
    frames: AsyncIterator[bytes], guards: list[GuardSettings], exchange: Exchange, runtime: Runtime
) -> AsyncIterator[bytes]:
    overlap = b""
    async for held, text in _batches(frames):
        if text:
            window = _Window((overlap + text).decode(errors="ignore"))
            if (why := await _objection(window, guards, exchange, runtime)) is not None:
                error = {"type": "guardrail_blocked", "code": "guardrail_intervention", "message": why}
                yield sse.frame_of({"error": error})
                return
            overlap = (overlap + text)[-OVERLAP_BYTES:]
        yield b"".join(held)


async def _objection(
    window: _Window, guards: list[GuardSettings], exchange: Exchange, runtime: Runtime
) -> str | None:
    for guard in guards:
        try:
            _, rejection = await guard.check("Response", window, exchange, runtime)
        except ProxyError:
            if guard.webhook and guard.webhook.failure_mode == "failOpen":
                continue
            return "Content blocked by guardrail policy"
        if rejection:
            return rejection.body.head.decode()
    return None


async def _batches(frames: AsyncIterator[bytes]) -> AsyncIterator[tuple[list[bytes], bytes]]:
    held, text, size = [], b"", 0
    async for frame in frames:
        held.append(frame)
        text += _text_in(sse.json_in(frame)).encode()
        size += len(frame)
        if len(text) >= BATCH_BYTES or size > BUFFER_LIMIT:
            yield held, text
            held, text, size = [], b"", 0
    if held:
        yield held, text


def _text_in(event: Any) -> str:
    match event:
        case (
            {"type": "response.output_text.delta", "delta": str(text)}
            | {"choices": [{"delta": {"content": str(text)}}, *_]}
            | {"delta": {"text": str(text)}}
        ):
            return text
    return ""
