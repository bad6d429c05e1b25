"""The model's sentences. Every fact in them comes from the conversation."""

import json
import textwrap
from collections.abc import Sequence
from typing import Any

from stack.model.conversation import Conversation, Message

Json = dict[str, Any]


def report(results: Sequence[Message]) -> str:
    return " ".join(_describe(message) for message in results)


def recollection(earlier: Sequence[str]) -> str:
    if not earlier:
        return "This is the first thing that you have asked me in this conversation."
    return "Earlier you asked: " + ", then ".join(f'"{_short(question)}"' for question in earlier[-5:]) + "."


def without_tools(conversation: Conversation, missing: Sequence[str]) -> str:
    if missing and conversation.tools:
        return f"I cannot do that: it needs the {missing[0]} tool, which I have not been given."
    if conversation.tools:
        return (
            "I look after incidents. Ask me for the status of a service, to triage an incident such as "
            "INC-002, to search logs or runbooks, or to restart a service."
        )
    return (
        f'You asked: "{_short(conversation.question)}". I have no live data here, so start with the '
        "service's status, then read its recent logs, and follow the runbook before you change anything."
    )


def record(result: Json, key: str) -> Json:
    return result[key] if isinstance(result.get(key), dict) else result


def records(result: Json, key: str) -> list[Json]:
    found = result.get(key)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def _describe(message: Message) -> str:
    assert message.answers
    if "error" in message.result:
        return f"The {message.answers.name} call did not succeed: {str(message.result['error']).rstrip('.')}."
    return f"{message.answers.name} returned {_short(json.dumps(message.result), 400)}."


def _short(text: str, width: int = 200) -> str:
    return textwrap.shorten(text[: 2 * width], width, placeholder=" ...")
