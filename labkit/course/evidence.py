"""Reads a reveal's evidence. A learner may have changed the request, so the evidence can be anything."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import httpx

from labkit import views
from labkit.course.answers import parse_answers
from labkit.course.catalog import entries
from labkit.course.lab import Lab
from labkit.course.questions import Question
from labkit.views.base import shorten
from stack.support.yamlfile import read_yaml

UNREADABLE = "Something that this question does not ask about. The evidence below shows it."
_MAX_SHOWN = 8


def truth_of(question: Question, evidence: Sequence[Any]) -> Any:
    try:
        return question.truth(*evidence)
    except Exception:
        return UNREADABLE


def is_as_written(lab: Lab, question: Question, truth: Any) -> bool:
    """Whether this is the outcome that the question's explanation and notes were written for."""
    written_for = _solved_predictions(lab.id).get(question.id)
    return question.offers(truth) and (written_for is None or question.matches(written_for, truth))


@cache
def _solved_predictions(lab_id: str) -> dict[str, Any]:
    """An instructor's lab is handed out without its solution."""
    entry = entries().get(lab_id)
    return parse_answers(entry.lab, read_yaml(entry.solution)["predictions"]) if entry else {}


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
