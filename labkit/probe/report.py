"""What a probe found, for a terminal, a program and a notebook."""

import textwrap
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass
from typing import Any

from labkit import views
from labkit.probe.catalog import SEVERITIES
from labkit.probe.results import CheckResult, Finding, Passed, Skipped
from labkit.views.base import counted

FORMAT_VERSION = 1
MAX_LINES = 12  # The most lines of evidence that one finding shows.
WIDTH = 100


@dataclass(frozen=True, repr=False)
class Report:
    url: str
    requests: int
    findings: list[Finding]  # One for each id, the most severe first.
    ignored: list[Finding]
    passed: list[Passed]
    skipped: list[Skipped]

    @classmethod
    def of(cls, url: str, requests: int, results: Iterable[CheckResult], ignore: Collection[str]) -> "Report":
        distinct = dict.fromkeys(results)
        found = [each for each in distinct if isinstance(each, Finding)]
        return cls(
            url,
            requests,
            findings=_merged(each for each in found if not _is_ignored(each, ignore)),
            ignored=_merged(each for each in found if _is_ignored(each, ignore)),
            passed=[each for each in distinct if isinstance(each, Passed)],
            skipped=[each for each in distinct if isinstance(each, Skipped)],
        )

    @property
    def ok(self) -> bool:
        """Whether there is no fault. Warnings and notes do not count."""
        return all(each.kind.severity != "fault" for each in self.findings)

    @property
    def summary(self) -> str:
        counts = Counter(each.kind.severity for each in self.findings)
        parts = [counted(counts[name], name) for name in SEVERITIES]
        ignored = f" Ignored: {', '.join(each.id for each in self.ignored)}." if self.ignored else ""
        return f"{self.url}: {', '.join(parts)}.{ignored}"

    def as_json(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "url": self.url,
            "ok": self.ok,
            "requests": self.requests,
            "findings": list(map(_as_json, self.findings)),
            "ignored": list(map(_as_json, self.ignored)),
            "passed": [asdict(each) for each in self.passed],
            "skipped": [asdict(each) for each in self.skipped],
        }

    def __repr__(self) -> str:
        by_check: dict[str, list[str]] = {}
        for each in self.passed:
            by_check.setdefault(each.check, []).append(each.evidence)
        lines = [
            _wrapped("ok", f"{check}: {first} (and {len(rest)} more)" if rest else f"{check}: {first}")
            for check, (first, *rest) in by_check.items()
        ]
        lines += [_wrapped("skipped", f"{each.check}: {each.evidence}") for each in self.skipped]
        for finding in self.ignored:  # An id may cover more than the user meant to accept.
            lines += [_wrapped("ignored", f"{finding.id}: {line}") for line in finding.evidence.splitlines()]
        for finding in self.findings:
            kind = finding.kind
            lines += ["", _wrapped(kind.severity.upper(), f"{kind.title} ({finding.id})")]
            lines += [_wrapped("", f"Seen: {line}") for line in finding.evidence.splitlines()]
            lines += [_wrapped("", f"Fix: {kind.fix}"), _wrapped("", f"Lab: {kind.lab}")]
        return "\n".join([*lines, "", self.summary]).lstrip()

    def view(self) -> views.View:
        parts = [views.text(self.summary), *map(_card, self.findings)]
        for title, checks in (("Passed", self.passed), ("Not checked", self.skipped)):
            if checks:
                rows = [{"check": each.check, "detail": each.evidence} for each in checks]
                parts.append(views.folded(f"{title}: {len(rows)}", views.table(rows)))
        return views.stacked(parts)

    def _repr_html_(self) -> str:
        return self.view()._repr_html_()


def _is_ignored(finding: Finding, ignore: Collection[str]) -> bool:
    narrow = (f"{finding.id}={subject.lower()}" for subject in finding.subjects)
    return any(name in ignore for name in (finding.id, *narrow))


def _merged(findings: Iterable[Finding]) -> list[Finding]:
    evidence: dict[str, list[str]] = {}
    for each in findings:
        evidence.setdefault(each.id, []).append(each.evidence)
    merged = [Finding(name, _first_lines(lines)) for name, lines in evidence.items()]
    return sorted(merged, key=lambda finding: SEVERITIES.index(finding.kind.severity))


def _as_json(finding: Finding) -> dict[str, str]:
    return {"id": finding.id, "evidence": finding.evidence, **finding.kind._asdict()}


def _card(finding: Finding) -> views.View:
    kind = finding.kind
    body = views.code(finding.evidence) + views.facts({"Fix": kind.fix, "Lab": kind.lab})
    title = f"{kind.severity.title()}: {kind.title} ({finding.id})"
    return views.card(title, body, "bad" if kind.severity == "fault" else "plain")


def _first_lines(lines: list[str]) -> str:
    more = len(lines) - MAX_LINES
    return "\n".join([*lines[:MAX_LINES], f"And {more:,} more."] if more > 0 else lines)


def _wrapped(label: str, text: str) -> str:
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=f"{label:<8}",
        subsequent_indent=" " * 10,
        break_long_words=False,
        break_on_hyphens=False,
    )
