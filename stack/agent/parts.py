"""Tool calls, results and confirmations as A2A data parts, in the shapes that Google's ADK gives them."""

from dataclasses import dataclass
from uuid import uuid4

from a2a.types import Message, Part
from a2a.utils.errors import InvalidParamsError
from google.protobuf.json_format import MessageToDict, ParseDict

from stack.support.json_input import Json, dig

CONFIRMATION = "adk_request_confirmation"


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    args: Json


@dataclass(frozen=True)
class ApprovalDecision:
    """A caller's reply to a confirmation request. `call` is the one that was shown, not one they sent."""

    call: ToolCall
    invocation_id: str  # The id of the invocation that asked for approval.
    confirmed: bool
    rationale: object  # This is the value as it was sent. The tool validates it.


def text_of(message: Message) -> str:
    return "\n".join(part.text for part in message.parts if part.text)


def function_call(call: ToolCall) -> Part:
    return _data(vars(call), adk_type="function_call")


def function_response(call: ToolCall, result: Json) -> Part:
    return _data({"id": call.id, "name": call.name, "response": result}, adk_type="function_response")


def confirmation_request(call: ToolCall, hint: str) -> Part:
    args = {"originalFunctionCall": vars(call), "toolConfirmation": {"hint": hint, "confirmed": False}}
    request = {"id": f"confirm-{uuid4()}", "name": CONFIRMATION, "args": args}
    return _data(request, adk_type="function_call", adk_is_long_running=True)


def confirmation_replies(message: Message) -> list[Json]:
    data = (MessageToDict(part.data) for part in message.parts if part.data.HasField("struct_value"))
    return [each for each in data if each.get("name") == CONFIRMATION]


def read_decision(question: Message, reply: Message) -> ApprovalDecision:
    """Match a reply to the request that the task is paused on. A mismatch leaves the task paused."""
    request = MessageToDict(question.parts[0].data)
    match confirmation_replies(reply):
        case [{"id": answered, "response": {"confirmed": bool(confirmed)} as response}] if (
            answered == request["id"]
        ):
            return ApprovalDecision(
                ToolCall(**request["args"]["originalFunctionCall"]),
                str(question.metadata["adk_invocation_id"]),
                confirmed,
                dig(response, "payload", "rationale"),
            )
    raise InvalidParamsError(
        f'This task waits for one data part {{"id": "{request["id"]}", "name": "{CONFIRMATION}", '
        '"response": {"confirmed": true or false, "payload": {"rationale": "..."}}}.'
    )


def _data(data: Json, **metadata: object) -> Part:
    return ParseDict({"data": data, "metadata": metadata}, Part())
