"""The Responses format: POST /v1/responses."""

import itertools
import json
from typing import Any

from pydantic import BaseModel

from stack.model.conversation import (
    ChatMessage,
    Conversation,
    FunctionCall,
    ModelOutput,
    as_object,
    output_text,
)
from stack.model.wire import BadRequest, Content, ModelExchange, input_tokens, text_of, tool_result
from stack.support.json_input import Json


class _Tool(BaseModel, extra="allow"):
    name: str = ""


class _Item(BaseModel):
    type: str = "message"
    role: str = "user"
    content: Content = None
    call_id: str = ""
    name: str = ""
    arguments: str = "{}"
    output: Content = None


class _Request(BaseModel):
    model: str
    input: str | list[_Item]
    instructions: str | None = None
    tools: list[_Tool] | None = None
    tool_choice: Any = None
    stream: bool | None = None
    previous_response_id: str | None = None


class ResponsesExchange(ModelExchange):
    history_key = "input"

    def read(self, body: bytes) -> Conversation:
        request = self._request = _Request.model_validate_json(body)
        self._sequence = itertools.count()
        if request.previous_response_id:
            raise BadRequest("This model stores no responses. Send the whole conversation as `input`.")
        calls: dict[str, FunctionCall] = {}
        messages = [ChatMessage("system", request.instructions)] if request.instructions else []
        for item in [_Item(content=request.input)] if isinstance(request.input, str) else request.input:
            if item.type == "function_call":
                calls[item.call_id] = FunctionCall(item.name, as_object(item.arguments))
            elif item.type == "function_call_output":
                messages.append(tool_result(calls, item.call_id, item.output))
            elif item.type == "message":
                messages.append(ChatMessage(item.role, text_of(item.content)))
        tools = request.tools or []
        offered = [tool.model_dump() for tool in tools if tool.name and request.tool_choice != "none"]
        names = [tool["name"] for tool in offered]
        return Conversation(
            request.model, bool(request.stream), messages, names, input_tokens(messages, tools), offered
        )

    def whole(self, reply: ModelOutput) -> Json:
        usage = {
            **self.tokens(reply),
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        }
        return self._response("completed", [self._item(reply, done=True)], usage)

    def opening(self, reply: ModelOutput) -> str:
        response = self._response("in_progress", [], None)
        events = [
            self._event("created", response=response),
            self._event("in_progress", response=response),
            self._event("output_item.added", output_index=0, item=self._item(reply, done=False)),
        ]
        if isinstance(reply, str):
            events.append(self._event("content_part.added", **self._position(reply), part=_part("")))
        return "".join(events)

    def delta(self, reply: ModelOutput, piece: str) -> str:
        if isinstance(reply, str):
            return self._event("output_text.delta", **self._position(reply), delta=piece, logprobs=[])
        return self._event("function_call_arguments.delta", **self._position(reply), delta=piece)

    def closing(self, reply: ModelOutput) -> str:
        position = self._position(reply)
        if isinstance(reply, str):
            events = [
                self._event("output_text.done", **position, text=reply, logprobs=[]),
                self._event("content_part.done", **position, part=_part(reply)),
            ]
        else:
            call = {"name": reply.name, "arguments": output_text(reply)}
            events = [self._event("function_call_arguments.done", **position, **call)]
        events.append(self._event("output_item.done", output_index=0, item=self._item(reply, done=True)))
        events.append(self._event("completed", response=self.whole(reply)))
        return "".join(events)

    def _response(self, status: str, output: list[Json], usage: Json | None) -> Json:
        return {
            "id": f"resp_{self.key}",
            "object": "response",
            "created_at": self.created,
            "model": self._request.model,
            "status": status,
            "output": output,
            "usage": usage,
            "parallel_tool_calls": False,
            "tool_choice": self._request.tool_choice or "auto",
            "tools": [tool.model_dump(exclude_unset=True) for tool in self._request.tools or []],
        }

    def _item(self, reply: ModelOutput, *, done: bool) -> Json:
        item = {"id": self._position(reply)["item_id"], "status": "completed" if done else "in_progress"}
        if isinstance(reply, str):
            return item | {"type": "message", "role": "assistant", "content": [_part(reply)] if done else []}
        call = {
            "call_id": f"call_{self.key}",
            "name": reply.name,
            "arguments": output_text(reply) if done else "",
        }
        return item | {"type": "function_call", **call}

    def _position(self, reply: ModelOutput) -> Json:
        if isinstance(reply, str):
            return {"item_id": f"msg_{self.key}", "output_index": 0, "content_index": 0}
        return {"item_id": f"fc_{self.key}", "output_index": 0}

    def _event(self, kind: str, **fields: Any) -> str:
        event = {"type": f"response.{kind}", "sequence_number": next(self._sequence), **fields}
        return f"event: response.{kind}\ndata: {json.dumps(event)}\n\n"


def _part(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": []}
