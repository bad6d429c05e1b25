"""Which exercises earn their points so far, by the rule that the grader follows.

An exercise passes if any of its `lab.check` calls does, or if its variable does. So each pass is kept
with the cell that made it. Running that cell again ends the pass, but a failed check elsewhere does not.
"""

from collections.abc import Collection

from labkit.notebook.ledger import Ledger

VARIABLE = "(variable)"  # In place of a cell's id: the value that the exercise's variable holds.
UNKNOWN_CELL = "(unknown)"  # Some editors and all headless runners send no id.


class Passes:
    def __init__(self, ledger: Ledger, *, saving: bool) -> None:
        """Without `saving`, the ledger is read once and is left as it was."""
        self._ledger = ledger
        self._unsaved = None if saving else self._in_the_ledger()
        self._checked: set[str] = set()

    @property
    def places(self) -> dict[str, set[str]]:
        """For each exercise that passes, where it does."""
        return self._in_the_ledger() if self._unsaved is None else self._unsaved

    def passed_a_check(self, name: str) -> bool:
        return bool(self.places.get(name, set()) - {VARIABLE})

    def note_check(self, name: str, cell_id: str | None, passed: bool) -> None:
        places = self.places.get(name, set())
        if name not in self._checked:  # A pass from an earlier kernel stands only if its cell is known.
            places = places - {UNKNOWN_CELL} if cell_id else set()
        self._checked.add(name)
        self._set(name, places | {cell_id or UNKNOWN_CELL} if passed else places)

    def note_variable(self, name: str, passed: bool) -> None:
        places = self.places.get(name, set())
        self._set(name, places | {VARIABLE} if passed else places - {VARIABLE})

    def forget(self, cell_ids: Collection[str]) -> None:
        for name, places in list(self.places.items()):
            self._set(name, places.difference(cell_ids))

    def keep_only(self, cell_ids: Collection[str]) -> None:
        self.forget(set().union(*self.places.values()) - {*cell_ids, VARIABLE, UNKNOWN_CELL})

    def _in_the_ledger(self) -> dict[str, set[str]]:
        record = self._ledger.read()
        return {name: set(record.passed_in.get(name, [UNKNOWN_CELL])) for name in record.passed}

    def _set(self, name: str, places: set[str]) -> None:
        if places == self.places.get(name, set()):
            return
        if self._unsaved is None:
            self._ledger.note_passes(name, places)
        else:
            self._unsaved = {key: found for key, found in (self._unsaved | {name: places}).items() if found}
