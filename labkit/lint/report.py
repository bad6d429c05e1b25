"""What was found in one config, for a terminal and for a program."""

import textwrap
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any

from labkit.lint.catalog import KINDS, SEVERITIES, Kind
from labkit.views.base import counted, printable

FORMAT_VERSION = 1
WIDTH = 100
INDENT = " " * 8


@dataclass(frozen=True)
class Finding:
    id: str
    line: int
    path: str
    evidence: str

    @property
    def kind(self) -> Kind:
        return KINDS[self.id]


@dataclass(frozen=True, repr=False)
class Report:
    file: str
    routes: int
    findings: list[Finding]  # Faults first.
    ignored: list[Finding]

    @classmethod
    def of(cls, file: str, routes: int, findings: Iterable[Finding], ignore: Collection[str]) -> "Report":
        """A policy that many routes inherit is reported once."""
        order = list(KINDS)
        found = sorted(dict.fromkeys(findings), key=lambda each: (order.index(each.id), each.line))
        kept = [each for each in found if each.id not in ignore]
        return cls(file, routes, kept, [each for each in found if each.id in ignore])

    @property
    def ok(self) -> bool:
        """Whether there is no fault. Warnings do not count."""
        return all(each.kind.severity != "fault" for each in self.findings)

    @property
    def summary(self) -> str:
        counts = Counter(each.kind.severity for each in self.findings)
        parts = ", ".join(counted(counts[name], name) for name in SEVERITIES)
        ignored = (
            f" Ignored: {', '.join(dict.fromkeys(each.id for each in self.ignored))}." if self.ignored else ""
        )
        return f"{printable(self.file)}: {parts} in {counted(self.routes, 'route')}.{ignored}"

    def as_json(self) -> dict[str, Any]:
        return {
            "file": self.file,
            "ok": self.ok,
            "routes": self.routes,
            "findings": [asdict(each) | each.kind._asdict() for each in self.findings],
            "ignored": [asdict(each) | each.kind._asdict() for each in self.ignored],
        }

    def __repr__(self) -> str:
        lines = []
        for name, group in groupby(self.findings, lambda each: each.id):
            kind = KINDS[name]
            lines.append(f"{kind.severity.upper():<8}{kind.title} ({name})")
            # Editors open FILE:LINE, so these lines are never wrapped.
            lines += [
                printable(f"{INDENT}{self.file}:{one.line}: {one.path}: {one.evidence}") for one in group
            ]
            fix = textwrap.wrap(
                f"Fix: {kind.fix}", WIDTH - 10, subsequent_indent="  ", break_on_hyphens=False
            )
            lines += [*(INDENT + line for line in fix), f"{INDENT}Lab: {kind.lab}", ""]
        return "\n".join([*lines, self.summary])
