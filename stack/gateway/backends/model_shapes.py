"""The keys of OpenAI's requests and replies that the gateway checks. A wrong one fails the call with 503."""

import struct
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from stack.gateway.typed_json import Omittable, Shape


def single_precision(number: float) -> float:
    return struct.unpack("f", struct.pack("f", number))[0]


def _shortest(number: float) -> float:
    """agentgateway keeps 32 bits of such a number, and writes the fewest digits that give those bits."""
    kept = single_precision(number)
    rounded = (float(f"{kept:.{digits}g}") for digits in range(1, 10))
    return next(one for one in rounded if single_precision(one) == kept)


Float32 = Annotated[float, Field(gt=-3e38, lt=3e38), AfterValidator(_shortest)]
Count32 = Annotated[int, Field(ge=0, lt=2**32)]
Count64 = Annotated[int, Field(ge=0, lt=2**64)]


class _Part(Shape):
    type: str
    text: Omittable[str] = None


class _Message(Shape):
    role: str
    name: Omittable[str] = None
    content: Omittable[str | list[_Part]] = None
    tool_call_id: Omittable[str] = None
    tool_calls: Omittable[list[Any]] = None


class _StreamOptions(Shape):
    include_usage: bool


class ChatRequest(Shape):
    messages: list[_Message]
    model: Omittable[str] = None
    top_p: Omittable[Float32] = None
    temperature: Omittable[Float32] = None
    stream: Omittable[bool] = None
    frequency_penalty: Omittable[Float32] = None
    presence_penalty: Omittable[Float32] = None
    seed: Omittable[Annotated[int, Field(ge=-(2**63), lt=2**63)]] = None
    stream_options: Omittable[_StreamOptions] = None
    max_tokens: Omittable[Count32] = None
    max_completion_tokens: Omittable[Count32] = None
    stop: Omittable[Any] = None
    tools: Omittable[list[Any]] = None
    tool_choice: Omittable[Any] = None
    user: Omittable[str] = None


class _OutputDetails(Shape):
    reasoning_tokens: Count64 | None = None
    audio_tokens: Omittable[Count64] = None


class _PromptDetails(Shape):
    cached_tokens: Omittable[Count64] = None
    audio_tokens: Omittable[Count64] = None
    cache_write_tokens: Omittable[Count64] = None


class _ChatUsage(Shape):
    prompt_tokens: Count32 = 0
    completion_tokens: Count32 = 0
    total_tokens: Count32 = 0
    completion_tokens_details: Omittable[_OutputDetails] = None
    prompt_tokens_details: Omittable[_PromptDetails] = None
    cache_read_input_tokens: Omittable[Count64] = None
    cache_creation_input_tokens: Omittable[Count64] = None


class _Answer(Shape):
    content: Omittable[str] = None
    role: Omittable[str] = None


class _Choice(Shape):
    message: _Answer = Field(default_factory=_Answer)


class ChatReply(Shape):
    model: str
    service_tier: Omittable[str] = None
    usage: _ChatUsage | None = None
    choices: list[_Choice] = []


class _ChunkChoice(Shape):
    delta: _Answer
    finish_reason: Literal["stop", "length", "tool_calls", "content_filter", "function_call"] | None = None


class ChatChunk(Shape):
    """One event of a stream. An event of another shape still goes to the client, but is not counted."""

    id: str
    choices: list[_ChunkChoice]
    model: str
    usage: _ChatUsage | None = None


class ResponsesRequest(Shape):
    input: str | list[Any]
    model: Omittable[str] = None
    max_output_tokens: Omittable[Count32] = None
    temperature: Omittable[Float32] = None
    top_p: Omittable[Float32] = None
    stream: Omittable[bool] = None
    vendor_extensions: Omittable[dict[str, Any]] = None


class _OutputText(Shape, extra="ignore"):
    type: Literal["output_text"]
    annotations: list[dict[str, Any]]
    logprobs: list[dict[str, Any]] | None = None
    text: str


class _Refusal(Shape, extra="ignore"):
    type: Literal["refusal"]
    refusal: str


_Status = Literal["in_progress", "completed", "incomplete"]


class _OutputMessage(Shape, extra="ignore"):
    type: Literal["message"]
    content: list[Annotated[_OutputText | _Refusal, Field(discriminator="type")]]
    id: str
    role: Literal["assistant"]
    phase: Omittable[Literal["commentary", "final_answer"]] = None
    status: _Status


class _FunctionCall(Shape, extra="ignore"):
    type: Literal["function_call"]
    arguments: str
    call_id: str
    namespace: Omittable[str] = None
    name: str
    id: Omittable[str] = None
    status: Omittable[_Status] = None


class _Reasoning(Shape, extra="ignore"):
    type: Literal["reasoning"]
    id: str | None = None
    summary: list[dict[str, Any]]
    content: Omittable[list[dict[str, Any]]] = None
    encrypted_content: Omittable[str] = None
    status: Omittable[_Status] = None


class _InputDetails(Shape):
    cached_tokens: Count64 | None = None
    cache_write_tokens: Omittable[Count64] = None


class _ResponsesUsage(Shape):
    input_tokens: Count64
    output_tokens: Count64
    input_tokens_details: Omittable[_InputDetails] = None
    output_tokens_details: Omittable[_OutputDetails] = None


class ResponsesReply(Shape):
    id: str
    status: str
    output: list[Annotated[_OutputMessage | _FunctionCall | _Reasoning, Field(discriminator="type")]]
    model: str
    service_tier: Omittable[str] = None
    usage: Omittable[_ResponsesUsage] = None
