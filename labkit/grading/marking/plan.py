"""Which of a notebook's cells to run, and in what order.

Most of a lab's time goes on its request cells, and no exercise depends on them. So a cell that is still
as it was handed out is left out, unless a cell that does run could tell. When in doubt, everything runs.
"""

import builtins
import re
from collections.abc import Sequence
from dataclasses import dataclass

from labkit.course.catalog import Entry
from labkit.course.editions import learner_edition
from labkit.grading.intake.notebooks import Cell, code_cells
from labkit.grading.marking.names import Names, names_in
from labkit.notebook.saved import lab_started_by
from labkit.workspace.merge import exercise_in

# Through any of these a cell can see what an earlier one did, without naming its variables.
_FAR_SIGHTED = {"lab", "stack", "http", "urls", "open", "globals", "locals", "vars", "dir", "eval", "exec"}
_FAR_SIGHTED |= {"get_ipython", "In", "Out", "_", "__import__", "labkit"}
_FAR_SIGHTED_MODULES = {"os", "sys", "pathlib", "Path", "inspect", "importlib", "subprocess"}


@dataclass(frozen=True)
class Handout:
    sources: frozenset[str]
    opening: Sequence[str]  # Up to and including the cell that starts the lab.
    starters: dict[str, str]  # From a starter's source to its exercise.

    @classmethod
    def of(cls, entry: Entry) -> "Handout":
        sources = [cell.source for cell in code_cells(learner_edition(entry))]
        as_cells = [{"cell_type": "code", "source": source} for source in sources]
        start = next((n for n, cell in enumerate(as_cells, 1) if lab_started_by({"cells": [cell]})), 0)
        starters = {cell["source"]: name for cell in as_cells if (name := exercise_in(cell))}
        return cls(frozenset(sources), sources[:start], starters)


def plan(handout: Handout, cells: Sequence[Cell]) -> list[Cell]:
    """Empty when nothing was changed, and so nothing can have been earned."""
    cells = _without_switched_off(handout, cells)
    changed = [cell for cell in cells if cell.source not in handout.sources]
    if not changed:
        return []
    # The opening always runs first, so it does not matter if it was moved or deleted.
    opening = [Cell(0, source) for source in handout.opening]
    body = [cell for cell in cells if cell.source not in handout.opening]
    # An untouched starter must not overwrite an answer that was written in a copy above it.
    rewritten = {name for name in handout.starters.values() if any(name in _bound_by(c) for c in changed)}
    body.sort(key=lambda cell: handout.starters.get(cell.source) not in rewritten)

    running = {*changed, *(cell for cell in body if cell.source in handout.starters)}
    libraries = {name for cell in cells if (names := names_in(cell.source)) for name in names.imported}
    libraries |= set(vars(builtins))
    unexamined = list(running)
    while unexamined:
        reader = unexamined.pop()
        reads = names_in(reader.source)
        if (
            reads is None
            or reads.needed & _FAR_SIGHTED
            or (reads.needed | reads.imported) & _FAR_SIGHTED_MODULES
        ):
            return opening + body
        for cell in body:
            if cell not in running and _could_affect(cell, reader, reads, libraries):
                running.add(cell)
                unexamined.append(cell)
    return opening + [cell for cell in body if cell in running]


def _without_switched_off(handout: Handout, cells: Sequence[Cell]) -> list[Cell]:
    """People also make a cell raw on purpose, to keep an old try. It must not undo the one that they run."""
    live = [cell for cell in cells if not cell.retyped and cell.source not in handout.starters]
    bound = {name for cell in live for name in _bound_by(cell)}
    exercises = set(handout.starters.values())

    def replaced(cell: Cell) -> bool:
        own = _bound_by(cell)
        return bool(own & exercises & bound) if own & exercises else bool(own) and own <= bound

    return [cell for cell in cells if not (cell.retyped and replaced(cell))]


def _bound_by(cell: Cell) -> set[str]:
    names = names_in(cell.source)
    return names.assigned | names.imported if names else set(re.findall(r"\w+", cell.source))


def _could_affect(cell: Cell, reader: Cell, reads: Names, libraries: set[str]) -> bool:
    if (names := names_in(cell.source)) is None:
        return True
    may_mutate = names.needed - libraries
    rebinds_later = names.assigned & reads.read_later if cell.number > reader.number else None
    return bool((names.assigned | names.imported | may_mutate) & reads.needed or rebinds_later)
