"""Brings a new edition of a lab into a notebook that a learner has worked in. The learner's cells win."""

import re
from typing import Any

from labkit.files import digest
from labkit.notebook.saved import source_of

Cell = dict[str, Any]
_CHECK_CALL = re.compile(r"""\blab\.check\(\s*["'](\w+)["']""")


def exercise_in(cell: Cell) -> str | None:
    found = _CHECK_CALL.search(source_of(cell)) if cell.get("cell_type") == "code" else None
    return found[1] if found else None


def fingerprints(cells: list[Cell]) -> dict[str, str]:
    """Enough of an edition to tell later which of its cells a learner has left alone."""
    return {_key(cell): _source_digest(cell) for cell in cells}


def merge(base: dict[str, str], theirs: list[Cell], new: list[Cell]) -> list[Cell]:
    """`base` is the fingerprints of the edition from which the learner's cells, `theirs`, grew."""
    untouched = {source: key for key, source in base.items()}  # By content: some editors renumber cells.
    slots = {_key(cell): cell for cell in new}
    followers: dict[str | None, list[Cell]] = {}
    seen: set[str] = set()
    anchor = None
    for cell in theirs:
        key, source = _key(cell), _source_digest(cell)
        if key not in base:
            key = untouched.get(source, key)
        edited = base.get(key) != source
        if key in slots and key not in seen:
            anchor = key
            if edited or source == _source_digest(slots[key]):  # An equal cell is kept for its outputs.
                slots[key] = cell
        elif edited or key in seen:
            followers.setdefault(anchor, []).append(cell)
        seen.add(key)
    return followers.get(None, []) + [cell for key in slots for cell in (slots[key], *followers.get(key, []))]


def _key(cell: Cell) -> str:
    return exercise_in(cell) or str(cell.get("id"))


def _source_digest(cell: Cell) -> str:
    return digest(source_of(cell).replace("\r\n", "\n").strip().encode(errors="replace"))
