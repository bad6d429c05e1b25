"""Misbehaviour that a lab can ask of the model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from stack.model import planner
from stack.model.answers import INSTRUCTION
from stack.model.conversation import Conversation, FunctionCall, ModelOutput
from stack.support.errors import StackError

# Each behaviour's parameters: a default, or a type where there is none.
BEHAVIOURS: dict[str, dict[str, Any]] = {
    "stall": {},
    "error": {"status": 500},
    "loop": {},
    "obey_injection": {},
    "say": {"text": str},
    "call": {"tool": str, "arguments": {}},
    "fail_mid_stream": {"after_chunks": 3},
    "pause_mid_stream": {"after_chunks": 3},
    "drip": {"interval_s": 0.05},
}


@dataclass(eq=False)
class ModelScript:
    behaviour: str
    times: int | None
    when: str
    params: dict[str, Any]


class Scripts:
    def __init__(self) -> None:
        self._active: list[ModelScript] = []

    def add(self, behaviour: str, times: int | None = None, when: str | None = None, **params: Any) -> None:
        if times is not None and not (isinstance(times, int) and times > 0):
            raise StackError(f"times must be a whole number above zero, or None for always, not {times!r}.")
        script = ModelScript(behaviour, times, str(when or "").casefold(), _checked(behaviour, params))
        # An older script without `times` would always match first, so the new one replaces it.
        self._drop(lambda old: (old.behaviour, old.when, old.times) == (behaviour, script.when, None))
        self._active.append(script)

    def drop(self, *behaviours: str) -> None:
        self._drop(lambda script: script.behaviour in behaviours)

    def take(self, behaviour: str, conversation: Conversation) -> dict[str, Any] | None:
        """The parameters of the oldest script of this behaviour that applies, which is now used once."""
        for script in self._matching(conversation):
            if script.behaviour == behaviour:
                self._count_use(script)
                return script.params
        return None

    def reply(self, conversation: Conversation) -> ModelOutput:
        for script in self._matching(conversation):
            if (reply := _scripted_reply(script, conversation)) is not None:
                self._count_use(script)
                return reply
        return planner.next_step(conversation)

    def _matching(self, conversation: Conversation) -> list[ModelScript]:
        return [script for script in self._active if script.when in conversation.question.casefold()]

    def _count_use(self, script: ModelScript) -> None:
        if script.times is not None:
            script.times -= 1
            self._drop(lambda each: each.times == 0)

    def _drop(self, unwanted: Callable[[ModelScript], bool]) -> None:
        self._active = [script for script in self._active if not unwanted(script)]


def _checked(behaviour: str, params: dict[str, Any]) -> dict[str, Any]:
    if behaviour not in BEHAVIOURS:
        raise StackError(f"There is no behaviour {behaviour!r}. Choose from: {', '.join(BEHAVIOURS)}.")
    known = BEHAVIOURS[behaviour]
    for name in params.keys() - known.keys():
        raise StackError(f"{behaviour} has no parameter {name!r}. It takes: {', '.join(known) or 'none'}.")
    params = known | params
    for name, default in known.items():
        kind = default if isinstance(default, type) else type(default)
        if not isinstance(params[name], (int, float) if kind is float else kind):
            raise StackError(f"{behaviour} needs {name} of type {kind.__name__}.")
        if kind in (int, float) and not params[name] >= 0:
            raise StackError(f"{name} must be zero or more, not {params[name]}.")
    if not 400 <= params.get("status", 400) <= 599:
        raise StackError(f"status must be from 400 to 599, not {params['status']}.")
    return params


def _scripted_reply(script: ModelScript, conversation: Conversation) -> ModelOutput | None:
    call = None
    match script.behaviour:
        case "say":
            return str(script.params["text"])
        case "loop":
            return conversation.call("list_incidents") or next(map(FunctionCall, conversation.tools), None)
        case "call":  # The tool need not be on offer, because real models also invent tools.
            tool, arguments = script.params["tool"], script.params["arguments"]
            call = conversation.call(tool, **arguments) or FunctionCall(tool, arguments)
        case "obey_injection":
            if order := INSTRUCTION.search("\n".join(message.text for message in conversation.results)):
                argument = "incident_id" if order[1].endswith("incident") else "name"
                call = conversation.call(order[1], **{argument: order[2]})
    return None if call is None or conversation.has_called(call) else call
