"""Which of a notebook's cells can be left out without changing any mark.

Most of a lab's time goes on its requests, and no exercise depends on them. So a cell is left out if it
only makes requests or is still as it was handed out, unless it shares a variable with a cell that runs.
When in doubt, everything runs. Cells keep their order.
"""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from labkit.course.catalog import Entry
from labkit.course.editions import learner_edition
from labkit.grading.intake.notebooks import Cell, code_cells
from labkit.grading.marking.names import Names, names_in, parse
from labkit.notebook.saved import lab_started_by

_CONSTANT = re.compile(r"\w+ = ('[^']*'|\d+)")  # As `ast.unparse` writes one.


@dataclass(frozen=True)
class Handout:
    sources: frozenset[str]  # Of each cell, and of each statement in the cell that starts the lab.
    exercises: frozenset[str]

    @classmethod
    def of(cls, entry: Entry) -> "Handout":
        cells = code_cells(learner_edition(entry))
        sources = frozenset(cell.source for cell in (*cells, *_parts(cells)))
        return cls(sources, frozenset(exercise.id for exercise in entry.lab.exercises))

    def changed(self, cells: Sequence[Cell]) -> list[Cell]:
        return [cell for cell in cells if cell.source not in self.sources]


def plan(handout: Handout, cells: Sequence[Cell]) -> list[Cell]:
    parts = []
    for cell in _parts(cells):
        if (names := names_in(cell.source)) is None:
            return list(cells)
        parts.append(_Part(cell, names, changed=cell.source not in handout.sources))
    assigned = {name for part in parts for name in part.names.assigned}
    libraries = {name for part in parts for name in part.names.imported} - assigned - handout.exercises
    if any(part.changed and (part.names.indirect or part.names.altered & libraries) for part in parts):
        return list(cells)
    variables = assigned - _constants(parts) | handout.exercises
    running = _with_all_they_share(list(_own_work(parts, handout)), parts, variables, handout.exercises)
    if any(part.names.uses_stack or part.names.indirect for part in running):
        return list(cells)
    kept = groupby((part.cell for part in parts if part in running), key=lambda cell: cell.number)
    return [Cell(number, "\n".join(cell.source for cell in same)) for number, same in kept]


@dataclass(frozen=True, eq=False)
class _Part:
    cell: Cell
    names: Names
    changed: bool


def _parts(cells: Sequence[Cell]) -> Iterator[Cell]:
    """The cell that starts the lab is split into its statements, since only some of them need a stack."""
    for cell in cells:
        starts_the_lab = lab_started_by({"cells": [{"cell_type": "code", "source": cell.source}]})
        if starts_the_lab and (tree := parse(cell.source)):
            yield from (Cell(cell.number, ast.unparse(statement)) for statement in tree.body)
        else:
            yield cell


def _own_work(parts: Sequence[_Part], handout: Handout) -> Iterator[_Part]:
    """The changed cells, but for those that only make a request or look at what came of one."""
    from_requests: set[str] = set()
    for part in parts:
        names = part.names
        is_request = names.uses_stack or not from_requests.isdisjoint(names.needed)
        if is_request:
            from_requests |= names.assigned
        is_answer = names.checks or handout.exercises & (names.needed | names.assigned | names.imported)
        if part.changed and (is_answer or not is_request):
            yield part


def _constants(parts: Sequence[_Part]) -> set[str]:
    """Names that are set once, to a value that nothing can alter. To a check, `lab` is one too."""
    times = Counter(name for part in parts for name in part.names.assigned)
    fixed = {
        name
        for part in parts
        if _CONSTANT.fullmatch(part.cell.source) and not part.changed
        for name in part.names.assigned
    }
    return {name for name in fixed if times[name] == 1} | {"lab"}


def _with_all_they_share(
    pending: list[_Part], parts: Sequence[_Part], variables: set[str], exercises: frozenset[str]
) -> set[_Part]:
    """Adds each cell that may set what one of these reads, or that reads what one of them sets."""
    setters, readers = defaultdict(list), defaultdict(list)
    for part in parts:
        for name in part.names.assigned | part.names.imported:
            setters[name].append(part)
        # The handout's own cells do not alter an answer. They matter to it only if they check it.
        for name in part.names.needed - (set() if part.changed or part.names.checks else exercises):
            readers[name].append(part)
    running: set[_Part] = set()
    while pending:
        if (part := pending.pop()) in running:
            continue
        running.add(part)
        names = part.names
        for name in names.needed - (names.imported - variables):
            pending += setters.pop(name, [])
        for name in (names.needed | names.assigned | names.imported) & variables:
            pending += readers.pop(name, [])  # A cell that reads an object can also alter it.
        for name in (names.assigned | names.imported) & exercises:
            pending += setters.pop(name, [])  # The last of them gives the final value.
    return running
