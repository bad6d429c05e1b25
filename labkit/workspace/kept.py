"""Finds the copies of a learner's notebooks from before a reset or an update."""

from pathlib import Path

from labkit.files import KEPT_FOLDER, is_plain_file


def kept_notebooks(workspace: Path) -> list[Path]:
    """The newest first. A folder's name begins with the time at which it was made."""
    return sorted(filter(is_plain_file, (workspace / KEPT_FOLDER).glob("*/*.ipynb")), reverse=True)


def kept_at(copy: Path) -> str:
    """`2027-01-04-135102-x7q` becomes `2027-01-04 13:51:02`."""
    name = copy.parent.name
    return f"{name[:10]} {name[11:13]}:{name[13:15]}:{name[15:17]}"
