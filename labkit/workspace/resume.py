"""Which cells bring a new kernel to where the learner was, and at which cell they go on."""

import re
from dataclasses import dataclass

from labkit.notebook import saved
from labkit.notebook.ledger import Record
from labkit.notebook.statements import Cell
from labkit.workspace.cells import exercise_in

_QUESTION_CALL = re.compile(r"""\blab\.(ask|reveal)\(\s*["'](\w+)["']""")


@dataclass(frozen=True)
class Plan:
    """Each number is the index of a cell."""

    run: list[int]
    start: int  # If this cell fails, no later one can work.
    place: int


def resume_plan(cells: list[Cell], record: Record) -> Plan:
    """A cell that the learner has not reached is never run, since it could give a prediction away."""
    code = [index for index, cell in enumerate(cells) if cell.get("cell_type") == "code"]
    start = next((index for index in code if saved.lab_started_by({"cells": [cells[index]]})), -1)
    # The ledger shows how far the learner came even when the outputs were cleared.
    reached = max([start, *(index for index in code if _is_in(record, cells[index]))])
    run = [index for index in code if index <= reached or _was_run(cells[index])]
    # People look at the summary at any time, so it says nothing about their place.
    last = max((index for index in run if saved.SUMMARY not in _roles(cells[index])), default=-1)
    return Plan(run, start, _place(cells, last))


def _place(cells: list[Cell], last: int) -> int:
    for role in _roles(cells[last]) if last >= 0 else []:
        if role.unfinished:  # A closed reveal waits for its question.
            question = role.shows.replace("reveal:", "question:")
            asking = (i for i, cell in enumerate(cells[:last]) if question in (r.shows for r in _roles(cell)))
            return last if role.shows == question else next(asking, last)
    return max(0, min(last + 1, len(cells) - 1))


def _is_in(record: Record, cell: Cell) -> bool:
    return exercise_in(cell) in record.passed or any(
        name in (record.predictions if call == "ask" else record.observed)
        for call, name in _QUESTION_CALL.findall(saved.source_of(cell))
    )


def _was_run(cell: Cell) -> bool:
    return cell.get("execution_count") is not None or bool(cell.get("outputs"))


def _roles(cell: Cell) -> list[saved.Role]:
    return [role for output in cell.get("outputs") or [] if (role := saved.role_of(output))]
