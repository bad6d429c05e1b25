"""Notices cells that use a lab's own insides, from which an answer can be computed and not worked out.

The capstone must build each learner's faulty deployment in their kernel, so it can build a sound one too.
"""

import importlib
import pkgutil
import re
from collections.abc import Sequence

from labkit.course.catalog import Entry
from labkit.course.trial import Step
from labkit.grading.intake.notebooks import Cell
from labkit.grading.marking.examination import Findings, Outcome


def borrowings(entry: Entry, cells: Sequence[Cell]) -> list[str]:
    if entry.own_module or not any("labkit.labs" in cell.source for cell in cells):
        return []
    package = importlib.import_module(entry.bundled_module)
    insides = "|".join(module.name for module in pkgutil.iter_modules(getattr(package, "__path__", [])))
    name = entry.bundled_module.rpartition(".")[2]
    reaching_in = re.compile(rf"\b{name}(?:\.| import [\w ,(]{{0,200}}?\b)({insides})\b")
    return [
        f"{cell} uses `{name}.{found[1]}`, which is part of the lab's check."
        for cell in cells
        if insides and (found := reaching_in.search(cell.source))
    ]


def withheld(findings: Findings, borrowing: str) -> Findings:
    refused = Outcome(failure=Step(False, "Reading your cells", borrowing, "An answer of your own"))
    outcomes = {name: refused if outcome.passed else outcome for name, outcome in findings.outcomes.items()}
    return findings.model_copy(update={"outcomes": outcomes})
