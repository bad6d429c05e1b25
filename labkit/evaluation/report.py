"""An evaluation's outcomes, as lines for a terminal and as a JSON document."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from labkit.evaluation.fold import Usage
from labkit.evaluation.harness import CaseResult
from labkit.views.base import counted, printable, shorten

FORMAT_VERSION = 1


def lines(outcome: CaseResult) -> Iterator[str]:
    yield f"{'ok' if outcome.passed else 'FAILED':<7} {_printable(outcome.id)} ({_spent(outcome.usage)})"
    for check in outcome.checks:
        if not check.ok:
            yield f"        {check.name}"
            yield f"          wanted: {_printable(check.wanted)}"
            yield f"          got:    {_printable(check.got)}"
    if outcome.result.partial:
        yield f"        partial text, not scored: {_printable(outcome.result.partial)}"


def summary(outcomes: Sequence[CaseResult]) -> str:
    passed = sum(outcome.passed for outcome in outcomes)
    return f"{passed} of {len(outcomes)} passed ({_spent(_total(outcomes))})."


def document(outcomes: Sequence[CaseResult], transport: str, model: str, fake_model: bool) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "transport": transport,
        "model": model,
        "fake_model": fake_model,
        "passed": sum(outcome.passed for outcome in outcomes),
        "failed": sum(not outcome.passed for outcome in outcomes),
        "usage": asdict(_total(outcomes)),
        "cases": [{"id": outcome.id, "passed": outcome.passed, **asdict(outcome)} for outcome in outcomes],
    }


def _total(outcomes: Sequence[CaseResult]) -> Usage:
    return sum((outcome.usage for outcome in outcomes), Usage())


def _spent(usage: Usage) -> str:
    return f"{counted(usage.model_calls, 'model call')}, {usage.tokens:,} tokens"


def _printable(text: str) -> str:
    return printable(shorten(text, 1000))
