"""Tells a person's own workspace from one that was handed in."""

from pathlib import Path

from labkit.grading.intake.files import WORKSPACE_MARKER

HANDED_IN = ".labkit/handed-in"  # `labkit submit` adds it, so an unzipped submission is not taken for yours.


def made_here(folder: Path) -> bool:
    return (folder / WORKSPACE_MARKER).is_file() and not (folder / HANDED_IN).exists()
