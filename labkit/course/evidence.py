"""Reads a reveal's evidence. A learner may have changed the request, so the evidence can be anything."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import httpx

from labkit import views
from labkit.course.questions import Question
from labkit.views.base import shorten

UNREADABLE = "Something that this question does not ask about. The evidence below shows it."
_MOST_SHOWN = 8


def truth_of(question: Question, evidence: Sequence[Any]) -> Any:
    try:
        return question.truth(*evidence)
    except Exception:
        return UNREADABLE


def read_evidence(question: Question, evidence: Sequence[Any]) -> tuple[Any, views.View]:
    """What happened, and a view of it. Evidence that the question cannot read is shown as it is."""
    truth = truth_of(question, evidence)
    with suppress(Exception):
        if truth != UNREADABLE:
            return truth, question.show(*evidence)
    return truth, _as_it_is(evidence)


def _as_it_is(value: Any, depth: int = 0) -> views.View:
    if isinstance(value, httpx.Response):
        with suppress(httpx.StreamError):  # The body of a stream is not kept.
            return views.exchange(value)
    if hasattr(value, "columns"):
        return views.table(value)
    if isinstance(value, Mapping) and any(isinstance(item, httpx.Response) for item in value.values()):
        parts = [views.heading(str(name)) + _as_it_is(item, depth + 1) for name, item in value.items()]
    elif isinstance(value, list | tuple) and depth < 2 and value:
        parts = [_as_it_is(item, depth + 1) for item in value[: _MOST_SHOWN + 1]]
    else:
        return views.code(shorten(repr(value), 2000))
    rest = [views.text(f"And {len(value) - _MOST_SHOWN:,} more.")] if len(value) > _MOST_SHOWN else []
    return views.stacked([*parts[:_MOST_SHOWN], *rest])
