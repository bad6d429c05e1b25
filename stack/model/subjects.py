"""What a conversation is about: the service and the incident that it last named."""

import re
from collections.abc import Iterable

from stack.model.conversation import Conversation

# Words that the model recognises anywhere. Any other service needs its place in the sentence.
_KNOWN_SERVICE = re.compile(r"\b(inventory|payments|checkout|auth|notifications|shipping)\b")
_SEARCH = re.compile(r"(?<=.)\bsearch(?=\W*$| (?:logs?|is|service|healthy|down|up)\b)")  # It is also a verb.
_BY_POSITION = re.compile(
    r"\b(?:restart|status of|health of|logs (?:of|for|from)) (?:the )?([a-z][\w-]*)"
    r"|\bthe ([a-z][\w-]*) service\b"
)
_NOT_A_NAME = re.compile(
    r"it|its|that|this|them|the|a|an|my|our|same|affected|service|again|now|please|inc-.*"
)
_INCIDENT = re.compile(r"\binc(?:ident)?[- ]?(\d{1,9})\b", re.IGNORECASE)


def service_in(text: str) -> str | None:
    text = " ".join(text.lower().split())
    placed = [found[1] or found[2] for found in _BY_POSITION.finditer(text)]
    names = (*placed, *_KNOWN_SERVICE.findall(text), *_SEARCH.findall(text))
    return _first(name for name in names if not _NOT_A_NAME.fullmatch(name))


def incident_in(text: str) -> str | None:
    return _first(f"INC-{int(number):03}" for number in _INCIDENT.findall(text))


def last_named_service(conversation: Conversation) -> str | None:
    return _first(map(service_in, _texts_newest_first(conversation)))


def last_named_incident(conversation: Conversation) -> str | None:
    return _first(map(incident_in, _texts_newest_first(conversation)))


def _texts_newest_first(conversation: Conversation) -> list[str]:
    """Tool results are left out, so that a log line cannot choose what "it" means."""
    return [each.text for each in reversed(conversation.messages) if each.role in ("user", "assistant")]


def _first(candidates: Iterable[str | None]) -> str | None:
    return next(filter(None, candidates), None)
