"""Tells a person's own workspace from one that was handed in."""

from pathlib import Path

from labkit.grading.intake.files import WORKSPACE_MARKER


def made_here(folder: Path) -> bool:
    return (folder / WORKSPACE_MARKER).is_file()
