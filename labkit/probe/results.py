"""The results that a check can give."""

from collections.abc import Iterator
from dataclasses import dataclass

from labkit.probe.catalog import KINDS, Kind


@dataclass(frozen=True)
class Finding:
    id: str
    evidence: str
    subjects: tuple[str, ...] = ()  # Names by which `--ignore ID=NAME` accepts this one alone.

    @property
    def kind(self) -> Kind:
        return KINDS[self.id]


@dataclass(frozen=True)
class Passed:
    check: str
    evidence: str


@dataclass(frozen=True)
class Skipped:
    check: str
    evidence: str


CheckResult = Finding | Passed | Skipped
CheckResults = Iterator[CheckResult]


class StopProbe(Exception):
    """Ends the run, because nothing more can be checked."""

    def __init__(self, *findings: Finding) -> None:
        self.findings = findings
