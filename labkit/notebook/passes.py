"""Which exercises earn their points so far, by the rule that the grader follows.

An exercise passes if any of its `lab.check` calls does, or if its variable does. So each pass is kept
with the cell that made it, as `NOTEBOOK#CELL`. A failed check in another cell does not end it.
A share of the points is kept in the same way, and the best one counts. A pass is a share of 1.
"""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from labkit.errors import LabError
from labkit.notebook import saved
from labkit.notebook.ledger import UNKNOWN_CELL, Ledger

VARIABLE = "(variable)"  # In place of a cell's id: the value that the exercise's variable holds.


class Passes:
    def __init__(self, ledger: Ledger, notebook: Path | None, *, saving: bool) -> None:
        """`notebook` is None if the editor does not name it. Without `saving`, the ledger is only read."""
        self._ledger, self._notebook = ledger, notebook
        self._unsaved = None if saving else self._ours_in_the_ledger()
        self._checked: set[str] = set()

    @property
    def cells(self) -> dict[str, dict[str, float]]:
        """For each exercise that earns something in this notebook, what it earns in each cell."""
        return self._ours_in_the_ledger() if self._unsaved is None else self._unsaved

    @property
    def earned(self) -> dict[str, float]:
        return {name: max(cells.values()) for name, cells in self.cells.items()}

    def best_check(self, name: str) -> float:
        return max(self._without(name, [VARIABLE]).values(), default=0)

    def note_check(self, name: str, cell_id: str | None, passed: bool, share: float = 0) -> None:
        cells, cell = self.cells.get(name, {}), cell_id or UNKNOWN_CELL
        if name not in self._checked:  # A pass from an earlier kernel stands only if its cell is known.
            cells = self._without(name, [UNKNOWN_CELL]) if cell_id else {}
        self._checked.add(name)
        self._set(name, cells | {cell: max(cells.get(cell, 0), 1 if passed else share)})

    def note_variable(self, name: str, passed: bool, share: float = 0) -> None:
        self._set(name, self.cells.get(name, {}) | {VARIABLE: 1 if passed else share})

    def forget(self, cell_ids: Collection[str]) -> None:
        for name in list(self.cells):
            self._set(name, self._without(name, cell_ids))

    def forget_exercise(self, name: str) -> None:
        self._set(name, {})

    def forget_removed_cells(self) -> None:
        if self._notebook:
            self.forget(_removed(set().union(*self.cells.values()), self._notebook, self._ledger))

    def _without(self, name: str, cell_ids: Collection[str]) -> dict[str, float]:
        return {cell: share for cell, share in self.cells.get(name, {}).items() if cell not in cell_ids}

    def _is_ours(self, place: str) -> bool:
        """A copy of the lab has the same cell ids. A notebook that is gone was probably renamed to ours."""
        name = place.rpartition("#")[0]
        if self._notebook is None or name in ("", self._notebook.name):
            return True
        return not self._notebook.with_name(name).exists()

    def _ours_in_the_ledger(self) -> dict[str, dict[str, float]]:
        found = {
            name: {place.rpartition("#")[2]: share for place, share in places.items() if self._is_ours(place)}
            for name, places in self._ledger.read().earnings().items()
        }
        return {name: cells for name, cells in found.items() if cells}

    def _set(self, name: str, cells: dict[str, float]) -> None:
        cells = {cell: share for cell, share in cells.items() if share}
        if cells == self.cells.get(name, {}):
            return
        if self._unsaved is not None:
            self._unsaved = {key: found for key, found in (self._unsaved | {name: cells}).items() if found}
            return
        notebook = self._notebook.name if self._notebook else ""
        with self._ledger.editing() as record:
            places = record.earnings().get(name, {})
            others = {place: share for place, share in places.items() if not self._is_ours(place)}
            record.set_earnings(name, others | {f"{notebook}#{cell}": share for cell, share in cells.items()})


def passed_in(workspace: Path, ledger: Ledger) -> set[str]:
    return {name for name, share in earned_in(workspace, ledger).items() if share == 1}


def earned_in(workspace: Path, ledger: Ledger) -> dict[str, float]:
    """Each exercise's best share in any notebook of the lab, without the cells that were removed since."""

    def stands(place: str) -> bool:
        name, _, cell = place.rpartition("#")
        return not (name and _removed({cell}, workspace / name, ledger))

    return {
        name: max(shares)
        for name, places in ledger.read().earnings().items()
        if (shares := [share for place, share in places.items() if stands(place)])
    }


def _removed(cell_ids: set[str], notebook: Path, ledger: Ledger) -> set[str]:
    """The cells that the saved notebook shows to be deleted, or to be code no longer."""
    with suppress(LabError, OSError):
        if cell_ids := cell_ids - {VARIABLE, UNKNOWN_CELL}:
            kinds = {cell.get("id"): cell.get("cell_type") for cell in saved.read_notebook(notebook)["cells"]}
            # A file that is older than the ledger may lack a cell only because that one is new.
            absent = "deleted" if notebook.stat().st_mtime > ledger.path.stat().st_mtime else "code"
            return {cell for cell in cell_ids if kinds.get(cell, absent) != "code"}
    return set()
