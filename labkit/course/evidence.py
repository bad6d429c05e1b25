"""Reads a reveal's evidence. A learner may have changed the request, so the evidence can be anything."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import httpx

from labkit import views
from labkit.course.questions import Question
from labkit.views.base import shorten

UNREADABLE = "Something that this question does not ask about. The evidence below shows it."
_MAX_SHOWN = 8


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
    return truth, _raw_view(evidence)


def _raw_view(value: Any, depth: int = 0) -> views.View:
    if isinstance(value, httpx.Response):
        with suppress(httpx.StreamError):  # The body of a stream is not kept.
            return views.exchange(value)
    if hasattr(value, "columns"):
        return views.table(value)
    if isinstance(value, Mapping) and any(isinstance(item, httpx.Response) for item in value.values()):
        parts = [views.heading(str(name)) + _raw_view(item, depth + 1) for name, item in value.items()]
    elif isinstance(value, list | tuple) and depth < 2 and value:
        parts = [_raw_view(item, depth + 1) for item in value[: _MAX_SHOWN + 1]]
    else:
        return views.code(shorten(repr(value), 2000))
    rest = [views.text(f"And {len(value) - _MAX_SHOWN:,} more.")] if len(value) > _MAX_SHOWN else []
    return views.stacked([*parts[:_MAX_SHOWN], *rest])
