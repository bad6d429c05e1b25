"""Finds which of a notebook's cells came from which cell of a lab."""

from collections.abc import Collection
from itertools import count

from labkit.files import digest
from labkit.notebook.saved import source_of
from labkit.notebook.statements import CHECK_CALL, Cell


def exercise_in(cell: Cell) -> str | None:
    found = CHECK_CALL.search(source_of(cell)) if cell.get("cell_type") == "code" else None
    return found[1] if found else None


def key_of(cell: Cell) -> str:
    """What identifies a cell of a lab from one edition to the next."""
    return exercise_in(cell) or str(cell.get("id"))


def fingerprint(cell: Cell) -> str:
    return digest(source_of(cell).replace("\r\n", "\n").strip().encode(errors="replace"))


def fingerprints(cells: list[Cell]) -> dict[str, str]:
    """Enough of an edition to tell later which of its cells a learner has left alone."""
    return {key_of(cell): fingerprint(cell) for cell in cells}


def locate(base: dict[str, str], theirs: list[Cell], new: list[Cell]) -> dict[str, int]:
    """For each key of the old edition or the new one, its index among the learner's cells, if it is there."""
    slots = {key_of(cell): cell for cell in new}
    contents = [(key, source) for edition in (base, fingerprints(new)) for key, source in edition.items()]
    known = {source for _, source in contents}
    by_id = {key: key for key in base} | {str(cell.get("id")): key for key, cell in slots.items()}
    found: dict[str, int] = {}

    def pair(key: str | None, index: int) -> None:
        if key and (key in base or key in slots) and key not in found and index not in found.values():
            found[key] = index

    # Some editors renumber cells, so an id is ignored if the content is that of another cell.
    for index, cell in enumerate(theirs):
        key, source = by_id.get(str(cell.get("id"))), fingerprint(cell)
        if (key, source) in contents or source not in known:
            pair(key, index)
    for index, source in enumerate(map(fingerprint, theirs)):
        for key in [key for key, content in contents if content == source]:
            pair(key, index)
    for index, cell in enumerate(theirs):
        pair(exercise_in(cell), index)
    # A cell that was both edited and renumbered is known only by its place.
    index = -1
    for key in base:
        following = theirs[index + 1 : index + 2]
        if key in slots and [cell.get("cell_type") for cell in following] == [slots[key]["cell_type"]]:
            pair(key, index + 1)
        index = found.get(key, index)
    return found


def with_unique_ids(cells: list[Cell], labs_own: Collection[Cell]) -> list[Cell]:
    """Where two cells share an id, the one in `labs_own` keeps it, or else the first."""
    holders: dict[str, int] = {}
    for index in sorted(range(len(cells)), key=lambda index: cells[index] not in labs_own):
        if isinstance(name := cells[index].get("id"), str) and name:
            holders.setdefault(name, index)
    unused = (name for number in count(1) if (name := f"cell-{number}") not in holders)
    keeping = set(holders.values())
    return [cell if index in keeping else cell | {"id": next(unused)} for index, cell in enumerate(cells)]
