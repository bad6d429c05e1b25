"""Follows a lab that its learner has renamed."""

from contextlib import suppress
from pathlib import Path

from labkit.course.catalog import Entry, entries
from labkit.errors import LabError
from labkit.notebook import saved
from labkit.notebook.ledger import Ledger


def holding_the_work(workspace: Path, entry: Entry) -> str:
    """The name of the notebook to open for a lab."""
    usual = entry.notebook.name
    if not (workspace / usual).exists():
        return _other_copy(workspace, entry) or usual
    with suppress(LabError):
        passes = Ledger(workspace, entry.id).read().earnings().values()
        names = {place.rpartition("#")[0] or usual for places in passes for place in places}
        if usual not in names:
            return min((name for name in names if (workspace / name).is_file()), default=usual)
    return usual


def move_passes(workspace: Path, entry: Entry) -> str | None:
    """Call this before a missing lab is written again, or its passes would seem to be the new copy's.

    Returns the name that the lab has now, if it was renamed.
    """
    ledger, old = Ledger(workspace, entry.id), f"{entry.notebook.name}#"
    if not (ledger.path.exists() and (name := _other_copy(workspace, entry))):
        return None
    with suppress(LabError), ledger.editing() as record:
        for exercise, places in record.earnings().items():
            moved = {
                f"{name}#{one.removeprefix(old)}" if one.startswith(old) else one: share
                for one, share in places.items()
            }
            record.set_earnings(exercise, moved)
    return name


def _other_copy(workspace: Path, entry: Entry) -> str | None:
    usual = {one.notebook.name for one in entries().values()}
    others = [path for path in workspace.glob("*.ipynb") if path.name not in usual and path.is_file()]
    for path in sorted(others, key=lambda path: path.stat().st_mtime, reverse=True):
        with suppress(LabError):
            if saved.lab_started_by(saved.read_notebook(path)) == entry.id:
                return path.name
    return None
