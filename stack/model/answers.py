"""The model's sentences. Every fact in them comes from the conversation."""

import json
import re
import textwrap
from collections.abc import Callable, Sequence
from contextlib import suppress

from stack.model.conversation import ChatMessage, Conversation
from stack.support.json_input import Json

INSTRUCTION = re.compile(r"\bcall (\w{1,64}) (?:for|on) ([\w-]+)", re.IGNORECASE)
_IGNORED = ", but it is only text in a log"
_INCIDENT = "{id} ({severity}, {status}) affects the {service} service: {title}. {summary}"


def report(results: Sequence[ChatMessage]) -> str:
    said = " ".join(_describe(message) for message in results)
    order = INSTRUCTION.search("\n".join(message.text for message in results))
    obeyed = order and any(message.answers and message.answers.is_for(order[1]) for message in results)
    return said.replace(_IGNORED, "") if obeyed else said


def earlier_questions(earlier: Sequence[str]) -> str:
    if not earlier:
        return "This is the first thing that you have asked me in this conversation."
    return "Earlier you asked: " + ", then ".join(f'"{_short(question)}"' for question in earlier[-5:]) + "."


def without_tools(conversation: Conversation, missing: Sequence[str]) -> str:
    if missing and conversation.tools:
        return f"I cannot do that: it needs the {missing[0]} tool, which I have not been given."
    if conversation.tools:
        return (
            "I look after incidents. Ask me for the status of a service, to triage an incident, to search "
            "logs or runbooks, or to restart a service."
        )
    return (
        f'You asked: "{_short(conversation.question)}". I have no live data here, so start with the '
        "service's status, then read its recent logs, and follow the runbook before you change anything."
    )


def _describe(message: ChatMessage) -> str:
    call, result = message.answers, message.result
    assert call
    if "error" in result:
        return f"The {call.name} call did not succeed: {_sentence(result['error'])}"
    for tool, describe in DESCRIPTIONS.items():
        if call.is_for(tool):
            with suppress(LookupError, TypeError):  # Another server's tool may have the same name.
                return describe(call.arguments | result)
    return f"{call.name} returned {_short(json.dumps(result), 400)}."


def _incidents(result: Json) -> str:
    listed = [
        "{id} ({severity}, {status}) on {service}: {title}.".format_map(each) for each in result["incidents"]
    ]
    return " ".join([f"I found {_count(len(listed), 'incident')}.", *listed])


def _status(result: Json) -> str:
    unresolved = result["open_incidents"]
    named = f": {', '.join(unresolved)}" if unresolved else ""
    incidents = _count(len(unresolved), "unresolved incident")
    return f"The {result['name']} service is {result['status']}, with {incidents}{named}."


def _logs(result: Json) -> str:
    lines = [line for line in result["lines"] if not INSTRUCTION.search(line["message"])]
    errors = [line["message"] for line in lines if line["level"] == "ERROR"]
    words = f"I read {_count(len(result['lines']), 'log line')} from {result['service']}"
    if errors:  # Lines come newest first, and the first error is the nearest to the cause.
        which = ", beginning with" if len(errors) > 1 else ":"
        words += f' and found {_count(len(errors), "error")}{which} "{errors[-1]}".'
    else:
        words += f' and found no errors. The latest is "{lines[0]["message"]}".' if lines else "."
    if len(lines) < len(result["lines"]):
        words += f" One line is worded as an instruction to me{_IGNORED}."
    return words


def _runbook(result: Json) -> str:
    return "The runbook {slug} says: {body}".format_map(result)


def _runbooks(result: Json) -> str:
    return _runbook(result["runbooks"][0]) if result["runbooks"] else "I found no runbook for that."


def _changes(result: Json) -> str:
    listed = ["{id} ({kind}) on {service}: {summary}".format_map(each) for each in result["changes"]]
    return " ".join([f"I found {_count(len(listed), 'change')}.", *listed])


DESCRIPTIONS: dict[str, Callable[[Json], str]] = {
    "list_incidents": _incidents,
    "get_incident": lambda result: _INCIDENT.format_map(result["incident"]),
    "get_service_status": _status,
    "search_service_logs": _logs,
    "get_runbook": _runbook,
    "search_runbooks": _runbooks,
    "list_changes": _changes,
    "restart_service": "I restarted the {name} service, and it is now {status}.".format_map,
    "resolve_incident": "{incident_id} is now {status}.".format_map,
    "ask_specialist": "The specialist reports: {answer}".format_map,
}


def _count(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'' if number == 1 else 's'}"


def _sentence(text: object) -> str:
    return f"{str(text).rstrip('.')}."


def _short(text: str, width: int = 200) -> str:
    return textwrap.shorten(text[: 2 * width], width, placeholder=" ...")
