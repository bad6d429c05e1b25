"""Read the stream of an OpenAI chat completion."""

from collections.abc import AsyncIterable, AsyncIterator

from pydantic import BaseModel, NonNegativeInt

from stack.protocols import sse


class TokenUsage(BaseModel):
    prompt_tokens: NonNegativeInt = 0
    completion_tokens: NonNegativeInt = 0


class FunctionDelta(BaseModel):
    name: str | None = None
    arguments: str | None = None


class ToolCallDelta(BaseModel):
    index: int | None = None
    id: str | None = None
    function: FunctionDelta = FunctionDelta()


class Delta(BaseModel):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[ToolCallDelta] | None = None


class ChunkChoice(BaseModel):
    message: Delta | None = None
    delta: Delta | None = None
    finish_reason: str | None = None


class CompletionChunk(BaseModel):
    """One event of a stream. A whole completion has the same shape, with `message` in place of `delta`."""

    choices: list[ChunkChoice] | None = None
    usage: TokenUsage | None = None
    error: object = None


async def read_chunks(body: AsyncIterable[bytes], limit: int) -> AsyncIterator[CompletionChunk | None]:
    """Each chunk, and None for the `[DONE]` event. Raises ValueError for any other data."""
    async for event in sse.events(body, limit):
        if (data := event.strip()) == b"[DONE]":
            yield None
        elif data:
            yield CompletionChunk.model_validate_json(data)
