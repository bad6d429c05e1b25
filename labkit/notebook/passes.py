"""Which exercises earn their points so far, by the rule that the grader follows.

An exercise passes if any of its `lab.check` calls does, or if its variable does. So each pass is kept
with the cell that made it, as `NOTEBOOK#CELL`. A failed check in another cell does not end it.
"""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from labkit.errors import LabError
from labkit.notebook import saved
from labkit.notebook.ledger import Ledger

VARIABLE = "(variable)"  # In place of a cell's id: the value that the exercise's variable holds.
UNKNOWN_CELL = "(unknown)"  # Some editors and all headless runners send no id.


class Passes:
    def __init__(self, ledger: Ledger, notebook: Path | None, *, saving: bool) -> None:
        """`notebook` is None if the editor does not name it. Without `saving`, the ledger is only read."""
        self._ledger, self._notebook = ledger, notebook
        self._unsaved = None if saving else self._ours_in_the_ledger()
        self._checked: set[str] = set()

    @property
    def cells(self) -> dict[str, set[str]]:
        """For each exercise that passes in this notebook, the cells in which it does."""
        return self._ours_in_the_ledger() if self._unsaved is None else self._unsaved

    def passed_a_check(self, name: str) -> bool:
        return bool(self.cells.get(name, set()) - {VARIABLE})

    def note_check(self, name: str, cell_id: str | None, passed: bool) -> None:
        cells = self.cells.get(name, set())
        if name not in self._checked:  # A pass from an earlier kernel stands only if its cell is known.
            cells = cells - {UNKNOWN_CELL} if cell_id else set()
        self._checked.add(name)
        self._set(name, cells | {cell_id or UNKNOWN_CELL} if passed else cells)

    def note_variable(self, name: str, passed: bool) -> None:
        cells = self.cells.get(name, set())
        self._set(name, cells | {VARIABLE} if passed else cells - {VARIABLE})

    def forget(self, cell_ids: Collection[str]) -> None:
        for name, cells in list(self.cells.items()):
            self._set(name, cells.difference(cell_ids))

    def forget_exercise(self, name: str) -> None:
        self._set(name, set())

    def forget_removed_cells(self) -> None:
        if self._notebook:
            self.forget(_removed(set().union(*self.cells.values()), self._notebook, self._ledger))

    def _is_ours(self, place: str) -> bool:
        """A copy of the lab has the same cell ids. A notebook that is gone was probably renamed to ours."""
        name = place.rpartition("#")[0]
        if self._notebook is None or name in ("", self._notebook.name):
            return True
        return not self._notebook.with_name(name).exists()

    def _ours_in_the_ledger(self) -> dict[str, set[str]]:
        found = {
            name: {place.rpartition("#")[2] for place in places if self._is_ours(place)}
            for name, places in _places(self._ledger).items()
        }
        return {name: cells for name, cells in found.items() if cells}

    def _set(self, name: str, cells: set[str]) -> None:
        if cells == self.cells.get(name, set()):
            return
        if self._unsaved is not None:
            self._unsaved = {key: found for key, found in (self._unsaved | {name: cells}).items() if found}
            return
        others = [place for place in _places(self._ledger).get(name, []) if not self._is_ours(place)]
        notebook = self._notebook.name if self._notebook else ""
        self._ledger.note_passes(name, others + [f"{notebook}#{cell}" for cell in cells])


def passed_in(workspace: Path, ledger: Ledger) -> set[str]:
    """The exercises that pass in any notebook of the lab, without those whose cell was removed since."""

    def stands(place: str) -> bool:
        name, _, cell = place.rpartition("#")
        return not (name and _removed({cell}, workspace / name, ledger))

    return {name for name, places in _places(ledger).items() if any(map(stands, places))}


def _places(ledger: Ledger) -> dict[str, list[str]]:
    record = ledger.read()
    return {name: record.passed_in.get(name, [UNKNOWN_CELL]) for name in record.passed}


def _removed(cell_ids: set[str], notebook: Path, ledger: Ledger) -> set[str]:
    """The cells that the saved notebook shows to be deleted, or to be code no longer."""
    with suppress(LabError, OSError):
        if cell_ids := cell_ids - {VARIABLE, UNKNOWN_CELL}:
            kinds = {cell.get("id"): cell.get("cell_type") for cell in saved.read_notebook(notebook)["cells"]}
            # A file that is older than the ledger may lack a cell only because that one is new.
            absent = "deleted" if notebook.stat().st_mtime > ledger.path.stat().st_mtime else "code"
            return {cell for cell in cell_ids if kinds.get(cell, absent) != "code"}
    return set()
