"""The Chat Completions format: POST /v1/chat/completions."""

import json
from typing import Any, Literal

from pydantic import BaseModel, Field

from stack.model.conversation import (
    ChatMessage,
    Conversation,
    FunctionCall,
    ModelOutput,
    as_object,
    output_text,
)
from stack.model.wire import Content, ModelExchange, input_tokens, text_of, tool_result
from stack.support.json_input import Json


class _Function(BaseModel, extra="allow"):
    name: str
    arguments: str = "{}"


class _Tool(BaseModel):
    id: str = ""
    function: _Function


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Content = None
    tool_calls: list[_Tool] | None = None
    tool_call_id: str | None = None


class _Request(BaseModel):
    model: str
    messages: list[_Message] = Field(min_length=1)
    tools: list[_Tool] | None = None
    tool_choice: Any = None
    stream: bool | None = None
    stream_options: Json | None = None


class ChatExchange(ModelExchange):
    history_key = "messages"

    def read(self, body: bytes) -> Conversation:
        request = _Request.model_validate_json(body)
        self._streams_usage = bool((request.stream_options or {}).get("include_usage"))
        calls: dict[str, FunctionCall] = {}
        messages = []
        for message in request.messages:
            for call in message.tool_calls or []:
                calls[call.id] = FunctionCall(call.function.name, as_object(call.function.arguments))
            if message.role == "tool":
                messages.append(tool_result(calls, message.tool_call_id or "", message.content))
            else:
                messages.append(ChatMessage(message.role, text_of(message.content)))
        tools = request.tools or []
        offered = [tool.function.model_dump() for tool in tools if request.tool_choice != "none"]
        names = [tool["name"] for tool in offered]
        return Conversation(
            request.model, bool(request.stream), messages, names, input_tokens(messages, tools), offered
        )

    def whole(self, reply: ModelOutput) -> Json:
        choice = {
            "index": 0,
            "message": self._message(reply, output_text(reply)),
            "finish_reason": _finish(reply),
        }
        return self._envelope("chat.completion", choices=[choice], usage=self._usage(reply))

    def opening(self, reply: ModelOutput) -> str:
        return self._chunk(self._message(reply, "", index=0))

    def delta(self, reply: ModelOutput, piece: str) -> str:
        if isinstance(reply, str):
            return self._chunk({"content": piece})
        return self._chunk({"tool_calls": [{"index": 0, "function": {"arguments": piece}}]})

    def closing(self, reply: ModelOutput) -> str:
        usage = self._event(choices=[], usage=self._usage(reply)) if self._streams_usage else ""
        return f"{self._chunk({}, _finish(reply))}{usage}data: [DONE]\n\n"

    def _message(self, reply: ModelOutput, text: str, **position: int) -> Json:
        if isinstance(reply, str):
            return {"role": "assistant", "content": text}
        function = {"name": reply.name, "arguments": text}
        call = {**position, "id": f"call_{self.key}", "type": "function", "function": function}
        return {"role": "assistant", "content": None, "tool_calls": [call]}

    def _usage(self, reply: ModelOutput) -> Json:
        names = ("prompt_tokens", "completion_tokens", "total_tokens")
        return dict(zip(names, self.tokens(reply).values(), strict=True))

    def _chunk(self, delta: Json, finish_reason: str | None = None) -> str:
        return self._event(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    def _event(self, **fields: Any) -> str:
        return f"data: {json.dumps(self._envelope('chat.completion.chunk', **fields))}\n\n"

    def _envelope(self, kind: str, **fields: Any) -> Json:
        model = self.conversation.model
        return {
            "id": f"chatcmpl-{self.key}",
            "object": kind,
            "created": self.created,
            "model": model,
            **fields,
        }


def _finish(reply: ModelOutput) -> str:
    return "stop" if isinstance(reply, str) else "tool_calls"
