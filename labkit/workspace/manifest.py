"""The record of what labkit wrote into a workspace."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from labkit.errors import LabError

MANIFEST = Path(".labkit", "workspace.json")


class NotebookRecord(BaseModel):
    file: str
    cells: dict[str, str]
    solved: bool
    elsewhere: bool = False  # It was written in another folder, of which this one is a copy.
    unlinked: list[str] = []  # The labs that it names without a link, because they were not there.


class Manifest(BaseModel):
    """Each notebook as labkit last wrote it."""

    version: Literal[1] = 1
    notebooks: dict[str, NotebookRecord] = {}
    modules: dict[str, str] = {}
    labs: list[str] | None = None  # Those that were chosen on this machine. A handout has a list of its own.
    hands_out: bool = False  # This is an instructor's folder, so a lab that is chosen goes to the students.


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).exists():
        return Manifest()
    try:
        return Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except ValidationError:
        raise LabError(
            f"{folder / MANIFEST} is damaged or from a newer labkit. Upgrade, or delete it: "
            "your notebooks and predictions are kept elsewhere."
        ) from None
