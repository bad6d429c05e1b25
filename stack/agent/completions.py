"""Assemble the chunks of a chat completion into the model's text, tool calls and token usage."""

from collections import defaultdict
from dataclasses import dataclass
from uuid import uuid4

from a2a.utils.errors import A2AError

from stack.agent.json_limits import read_json
from stack.agent.parts import ToolCall
from stack.protocols.chat_stream import CompletionChunk, Delta, TokenUsage, ToolCallDelta
from stack.protocols.streams import TooLarge
from stack.support.json_input import Json
from stack.support.outbound import MAX_REPLY_SIZE

UNREADABLE = "unreadable_arguments"


def usage_metadata(usage: TokenUsage) -> Json:
    return {
        "promptTokenCount": usage.prompt_tokens,
        "candidatesTokenCount": usage.completion_tokens,
        "totalTokenCount": usage.prompt_tokens + usage.completion_tokens,
    }


@dataclass(frozen=True)
class Completion:
    text: str
    calls: list[ToolCall]
    usage: TokenUsage
    finish_reason: str

    @property
    def metadata(self) -> Json:
        return {"adk_usage_metadata": usage_metadata(self.usage)}


class CompletionAssembler:
    """A completion that is not streamed is one chunk. Raises ValueError if the reply is not usable."""

    def __init__(self) -> None:
        self._text: list[str] = []
        self._calls: dict[int, dict[str, str]] = defaultdict(lambda: {"id": "", "name": "", "arguments": ""})
        self._size = 0
        self._usage: TokenUsage | None = None
        self._finish_reason: str | None = None

    def add(self, chunk: CompletionChunk) -> str:
        """Returns the text that the chunk adds."""
        if chunk.error:
            raise ValueError(f"the model server reported {chunk.error}")
        self._usage = chunk.usage or self._usage
        if not chunk.choices:
            return ""
        choice = chunk.choices[0]
        self._finish_reason = choice.finish_reason or ("stop" if choice.message else self._finish_reason)
        message = choice.message or choice.delta or Delta()
        for piece in message.tool_calls or []:
            call = self._calls[self._call_index(piece, whole=choice.message is not None)]
            call["id"] = piece.id or call["id"]
            call["name"] = piece.function.name or call["name"]
            call["arguments"] += piece.function.arguments or ""
            self._size += (
                len(f"{piece.id or ''}{piece.function.name or ''}{piece.function.arguments or ''}") or 1
            )
        if text := message.content or message.refusal or "":
            self._text.append(text)
            self._size += len(text)
        if self._size > MAX_REPLY_SIZE:
            raise TooLarge
        return text

    def reply(self, request_bytes: int) -> Completion:
        if self._finish_reason is None:
            raise ValueError("the reply ended before it was finished")
        text = "".join(self._text)
        calls = [
            ToolCall(call["id"] or f"call_{uuid4().hex}", call["name"], _arguments(call["arguments"]))
            for call in self._calls.values()
        ]
        # A server that reports no usage must not switch the budget off: four bytes make about one token.
        written = len(text) + sum(len(call["arguments"]) for call in self._calls.values())
        usage = self._usage or TokenUsage(prompt_tokens=request_bytes // 4, completion_tokens=written // 4)
        return Completion(text, calls, usage, self._finish_reason)

    def _call_index(self, piece: ToolCallDelta, *, whole: bool) -> int:
        if piece.index is not None and not whole:
            return piece.index
        return len(self._calls) if whole or piece.function.name else len(self._calls) - 1


def _arguments(text: str) -> Json:
    """Small models do write broken JSON. The tool then tells them so, and they can try again."""
    try:
        arguments = read_json(text.encode() or b"{}")
    except A2AError:
        arguments = None
    return arguments if isinstance(arguments, dict) else {UNREADABLE: text}
