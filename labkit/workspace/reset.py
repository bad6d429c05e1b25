"""Takes one answer out of a notebook and puts its starter back. Every other answer stays as it is."""

from labkit.errors import LabError
from labkit.notebook.saved import lab_started_by
from labkit.notebook.statements import Cell, Statement, sources_of, statements
from labkit.workspace.cells import exercise_in, fingerprints, key_of, locate, with_unique_ids


def with_starter(name: str, theirs: list[Cell], edition: list[Cell]) -> list[Cell]:
    starter = next(cell for cell in edition if exercise_in(cell) == name)
    others, everything = set(filter(None, map(exercise_in, edition))) - {name}, statements(*theirs)
    needed: set[str] = set()
    for other in sorted(others):
        checked = {variable for one in everything if other in one.checks for variable in one.reads}
        uses = sources_of({other} | checked, everything)
        if name in uses or any(
            _is_answer(name, one) and _is_needed({other}, uses, one) for one in everything
        ):
            raise LabError(
                f"Your answer to {other} uses your code for {name}, so nothing was reset. "
                f"Give {other} code of its own, or reset {other} first."
            )
        needed |= uses
    opaque = any(statement.opaque for statement in everything)

    cells: list[Cell | None] = []
    answer_cells = []
    for index, cell in enumerate(theirs):
        parts = statements(cell)
        rest = _without(name, parts)
        shared = any(_is_needed(others, needed, part) for part in rest)
        if any(_is_answer(name, part) for part in parts):
            answer_cells.append(index)
            cells.append(_cell_with(rest, cell) if shared or (opaque and rest) else None)
        else:  # A line that tries the starter could raise, and the answer below it would then not run.
            cells.append(_cell_with(rest, cell) if shared and rest != parts else cell)
    place = answer_cells[0] if answer_cells else _usual_place(name, theirs, edition)
    cells.insert(min([place, *_clashes(starter, needed, cells)]), starter)
    return with_unique_ids([cell for cell in cells if cell is not None], [starter])


def _is_answer(name: str, statement: Statement) -> bool:
    return name in statement.sets | statement.checks


def _is_needed(exercises: set[str], needed: set[str], statement: Statement) -> bool:
    return bool(statement.checks & exercises or statement.sets & needed)


def _without(name: str, parts: list[Statement]) -> list[Statement]:
    """The statements that neither give the answer nor use it."""
    gone, rest = {name}, []
    for part in parts:
        if _is_answer(name, part) or part.reads & gone:
            gone |= part.sets
        else:
            rest.append(part)
    return rest


def _cell_with(parts: list[Statement], cell: Cell) -> Cell:
    source = "\n".join(part.text for part in parts).strip("\n")
    return cell | {"source": source, "outputs": [], "execution_count": None}


def _usual_place(name: str, theirs: list[Cell], edition: list[Cell]) -> int:
    """After the nearest cell that is above the starter in the lab."""
    keys, places = list(map(key_of, edition)), locate(fingerprints(edition), theirs, edition)
    above = [places[key] for key in keys[: keys.index(name)] if key in places]
    return above[-1] + 1 if above else len(theirs)


def _clashes(starter: Cell, needed: set[str], cells: list[Cell | None]) -> list[int]:
    """The cells that must run after the starter, or it would overwrite what they set for other answers."""
    ours = {definition for part in statements(starter) for definition in part.definitions}
    contested = needed & {variable for variable, _ in ours}
    return [
        index
        for index, cell in enumerate(cells)
        if any(variable in contested for part in statements(cell) for variable, _ in part.definitions - ours)
        and not lab_started_by({"cells": [cell]})
    ]
