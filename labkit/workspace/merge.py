"""Brings a new edition of a lab into a notebook that a learner has worked in.

The learner's cells stay as they are and in their order. A change to one of the lab's cells is held back
if it would give their code other values, or if it needs another change that was held back.
"""

from dataclasses import dataclass
from difflib import SequenceMatcher

from labkit.notebook.statements import Cell, sources_of, statements
from labkit.workspace.cells import exercise_in, fingerprint, key_of, locate, with_unique_ids


@dataclass(frozen=True)
class Merged:
    cells: list[Cell]
    held_back: int  # How many of the new edition's changes were not made.


@dataclass(frozen=True)
class _Change:
    old: Cell | None
    new: Cell | None
    moved: bool = False

    def redefined(self, imports: set[tuple[str, str]]) -> set[str]:
        """The variables that may get another value. To repeat one of `imports` changes nothing."""
        old, new = _definitions(self.old), _definitions(self.new)
        differing = old | new if self.moved else old ^ new
        return {name for name, _ in differing - (imports - old)}

    @property
    def introduced(self) -> set[str]:
        return {name for name, _ in _definitions(self.new)} - {name for name, _ in _definitions(self.old)}


def merge(base: dict[str, str], theirs: list[Cell], new: list[Cell]) -> Merged:
    """`base` is the fingerprints of the edition on which the learner's cells, `theirs`, are based."""
    slots, places = {key_of(cell): cell for cell in new}, locate(base, theirs, new)
    moved_by_learner = _moved(list(base), sorted(places, key=places.__getitem__))
    moved_by_edition = _moved(list(base), list(slots)) - moved_by_learner
    changes: dict[str, _Change] = {}
    edits: list[_Change] = []  # What the new edition has in place of each cell that the learner edited.
    for key in base | slots:
        old, fresh = theirs[places[key]] if key in places else None, slots.get(key)
        if old and _edited(old, base.get(key), fresh):
            edits.append(_Change(old, fresh))
        elif key in moved_by_edition or (old and fingerprint(old)) != (fresh and fingerprint(fresh)):
            changes[key] = _Change(old, fresh, moved=key in moved_by_edition)
    added = [_Change(cell, None) for index, cell in enumerate(theirs) if index not in places.values()]
    held = _held_back(changes, edits + added, theirs, set(filter(None, map(exercise_in, new))))

    keys = {index: key for key, index in places.items()}
    rows: list[tuple[str | None, Cell]] = []
    for index, cell in enumerate(theirs):
        name = keys.get(index)
        if name not in changes or name in held:
            rows.append((name, cell))
        elif name in slots and not changes[name].moved:
            rows.append((name, slots[name]))
    position = 0
    for key, cell in slots.items():
        if key in changes and key not in held and key not in dict(rows):
            while position < len(rows) and rows[position][0] is None:  # Added cells stay with the one above.
                position += 1
            rows.insert(position, (key, cell))
        if key in dict(rows) and key not in moved_by_learner:
            position = [name for name, _ in rows].index(key) + 1
    return Merged(with_unique_ids([cell for _, cell in rows], new), len(held))


def _edited(cell: Cell, before: str | None, fresh: Cell | None) -> bool:
    if fresh is None:
        return fingerprint(cell) != before
    unedited = (before, fingerprint(fresh))
    return cell.get("cell_type") != fresh["cell_type"] or fingerprint(cell) not in unedited


def _moved(before: list[str], after: list[str]) -> set[str]:
    """The keys that left the longest runs which are still in order."""
    before, after = [key for key in before if key in after], [key for key in after if key in before]
    runs = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    return set(before) - {key for run in runs for key in before[run.a : run.a + run.size]}


def _held_back(
    changes: dict[str, _Change], own: list[_Change], theirs: list[Cell], exercises: set[str]
) -> set[str]:
    written, everything = statements(*(change.old for change in own)), statements(*theirs)
    if any(statement.opaque for statement in written):
        return {key for key, change in changes.items() if statements(change.old, change.new)}
    answered = exercises & {name for statement in written for name in statement.sets | statement.checks}
    definitions = _definitions(*theirs)
    imports = {
        (name, code)
        for name, code in definitions
        if code.startswith("import ") and [other for other, _ in definitions].count(name) == 1
    }
    held: set[str] = set()
    while True:
        staying = own + [changes[key] for key in held]
        inputs = _inputs(*(change.old for change in staying))
        absent = {name for change in staying for name in change.introduced}
        needed = sources_of(answered | inputs, everything) | absent
        more = {
            key
            for key, change in changes.items()
            if change.redefined(imports) & needed or (_inputs(change.new) - _inputs(change.old)) & absent
        }
        if more <= held:
            return held
        held |= more


def _inputs(*cells: Cell | None) -> set[str]:
    return {name for statement in statements(*cells) for name in statement.inputs}


def _definitions(*cells: Cell | None) -> set[tuple[str, str]]:
    return {definition for statement in statements(*cells) for definition in statement.definitions}
