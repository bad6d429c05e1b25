"""An evaluation's outcomes, as lines for a terminal and as a JSON document."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from labkit.evaluation.fold import Usage
from labkit.evaluation.harness import CaseResult
from labkit.probe.target import for_a_log
from labkit.views.base import counted

FORMAT_VERSION = 1
_LABELS = {"passed": "ok", "failed": "FAILED", "unverified": "UNVERIFIED"}


@dataclass
class Report:
    transport: str
    repeat: int = 1
    model: str | None = None  # It is unknown for an agent at a URL.
    fake_model: bool = False
    url: str | None = None
    outcomes: list[CaseResult] = field(default_factory=list)

    @property
    def counts(self) -> Counter[str]:
        return Counter(outcome.verdict for outcome in self.outcomes)

    @property
    def passes(self) -> dict[str, int]:
        """How many runs of each case passed."""
        passed = Counter(outcome.id for outcome in self.outcomes if outcome.passed)
        return {outcome.id: passed[outcome.id] for outcome in self.outcomes}

    def name(self, outcome: CaseResult) -> str:
        return _printable(outcome.id) + (f", run {outcome.run}" if self.repeat > 1 else "")

    def lines(self, outcome: CaseResult) -> Iterator[str]:
        yield f"{_LABELS[outcome.verdict]:<7} {self.name(outcome)}{_spent(self._usage([outcome]))}"
        yield from (f"        {line}" for line in details(outcome))

    def summary(self) -> Iterator[str]:
        counts, runs = self.counts, len(self.outcomes)
        if self.repeat > 1:
            yield "Pass rates:"
            for name, passed in self.passes.items():
                yield f"  {_percent(passed, self.repeat):>4}  {passed} of {self.repeat}  {_printable(name)}"
        rate = f", a pass rate of {_percent(counts['passed'], runs)}" if self.repeat > 1 else ""
        yield f"{counts['passed']} of {runs} passed{rate}{_spent(self._usage(self.outcomes))}."
        unseen = [check.name for each in self.outcomes for check in each.checks if not check.verified]
        if unseen:
            yield (
                f"{counts['failed']} failed and {counts['unverified']} could not be verified. "
                f"This agent's replies cannot show: {', '.join(dict.fromkeys(unseen))}."
            )

    def document(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "transport": self.transport,
            "model": self.model,
            "fake_model": self.fake_model,
            "url": self.url,
            "repeat": self.repeat,
            **{verdict: self.counts[verdict] for verdict in _LABELS},
            "pass_rate": self.counts["passed"] / len(self.outcomes),
            "pass_rates": {name: passed / self.repeat for name, passed in self.passes.items()},
            "usage": (total := self._usage(self.outcomes)) and asdict(total),
            "cases": list(map(self._entry, self.outcomes)),
        }

    def _entry(self, outcome: CaseResult) -> dict[str, Any]:
        entry: dict[str, Any] = {"id": outcome.id, "passed": outcome.passed, "verdict": outcome.verdict}
        entry |= asdict(outcome)
        if self._usage([outcome]) is None:
            entry["usage"] = entry["result"]["usage"] = None
        return entry

    def _usage(self, outcomes: Sequence[CaseResult]) -> Usage | None:
        """None unless it is known for all of them. Our own agent always reports what it spent."""
        if self.url and not all(outcome.result.reports_usage for outcome in outcomes):
            return None
        return sum((outcome.usage for outcome in outcomes), Usage())


def details(outcome: CaseResult) -> Iterator[str]:
    for check in outcome.checks:
        if not check.ok:
            yield check.name if check.verified else f"{check.name} (cannot be verified)"
            yield f"  wanted: {_printable(check.wanted)}"
            yield f"  got:    {_printable(check.got)}"
    if outcome.result.partial:
        yield f"partial text, not scored: {_printable(outcome.result.partial)}"


def _percent(part: int, whole: int) -> str:
    return f"{100 * part // whole}%"  # It rounds down, so 100% means every run.


def _spent(usage: Usage | None) -> str:
    return f" ({counted(usage.model_calls, 'model call')}, {usage.tokens:,} tokens)" if usage else ""


def _printable(text: str) -> str:
    return for_a_log(text, 1000)
