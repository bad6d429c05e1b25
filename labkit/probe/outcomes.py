"""What a check can say."""

from collections.abc import Iterator
from dataclasses import dataclass

from labkit.probe.catalog import KINDS, Kind


@dataclass(frozen=True)
class Finding:
    id: str
    evidence: str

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


Outcome = Finding | Passed | Skipped
Outcomes = Iterator[Outcome]


class Halt(Exception):
    """Nothing more can be checked."""

    def __init__(self, *findings: Finding) -> None:
        self.findings = findings
