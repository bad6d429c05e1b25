"""The record of what labkit wrote into a workspace."""

from typing import Literal

from pydantic import BaseModel


class NotebookRecord(BaseModel):
    file: str
    cells: dict[str, str]
    solved: bool
    elsewhere: bool = False  # It was written in another folder, of which this one is a copy.


class Manifest(BaseModel):
    """Each notebook as labkit last wrote it."""

    version: Literal[1] = 1
    notebooks: dict[str, NotebookRecord] = {}
    modules: dict[str, str] = {}
