"""What JupyterLab asks of labkit. Most actions take the notebook whose button was pressed, and one argument.

They run in the Jupyter server, also when a notebook is only opened. So none loads an instructor's module.
"""

import json
import subprocess
import sys
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import nbformat

from labkit.course.catalog import Entry, entries
from labkit.errors import LabError
from labkit.notebook import saved
from labkit.notebook.ledger import Ledger, Record
from labkit.notebook.progress import current_outputs
from labkit.workspace.folder import REVIEW_PAGE, Workspace, encode
from labkit.workspace.kept import kept_at, kept_notebooks
from labkit.workspace.resume import resume_plan
from labkit.workspace.start_page import START_PAGE, overview_output
from stack.support.json_input import Json

MARKS_FOLDER = Path(".labkit", "marks")
SUBMISSION = "submission.zip"


def state(notebook: Path, _: None) -> Json:
    """What the notebook is, and its outputs that show progress, as they are now."""
    if notebook.name == START_PAGE:
        return {"kind": "start page", "outputs": {"overview": overview_output(notebook.parent)}}
    if notebook.name == REVIEW_PAGE:
        return {"kind": "review", "outputs": {}}
    lab_id = saved.lab_started_by(saved.read_notebook(notebook))
    if lab_id is None:
        return {"kind": "other", "outputs": {}}
    found = {"kind": "lab", "startPage": START_PAGE if notebook.with_name(START_PAGE).exists() else None}
    if lab_id not in entries():
        return found | {"outputs": {}}
    lab = entries()[lab_id].lab
    exercises = [{"id": exercise.id, "title": exercise.title} for exercise in lab.exercises]
    try:
        outputs = current_outputs(lab, notebook)
    except LabError:  # The lab's first cell reports a damaged ledger, and Reset repairs it.
        outputs = {}
    return found | {"exercises": exercises, "outputs": outputs}


def resume(notebook: Path, document: Any) -> Json:
    """`document` is the notebook as it is on the screen."""
    content = saved.parse_notebook(json.dumps(document).encode(), notebook.name)
    lab_id = saved.lab_started_by(content)
    record = Ledger(notebook.parent, lab_id).read() if lab_id else Record(lab="")
    return asdict(resume_plan(content["cells"], record))


def reset(notebook: Path, exercise_id: Any) -> Json:
    """A whole lab is reset in its file. For an exercise, returns the cells: an unchanged one as its id."""
    before, workspace = saved.read_notebook(notebook), Workspace(notebook.parent)
    if exercise_id is None:
        workspace.reset(_entry(before), None, notebook.name)
        return {"cells": None, "notices": workspace.notices}
    written: dict[Path, bytes] = {}
    workspace.reset(_entry(before), str(exercise_id), notebook.name, written.__setitem__)
    old = list(map(_essentials, before["cells"]))
    cells = json.loads(written[notebook])["cells"]
    return {
        "cells": [cell["id"] if _essentials(cell) in old else cell for cell in cells],
        "notices": workspace.notices,
    }


def kept(notebook: Path, _: None) -> list[Json]:
    return [
        {"name": copy.name, "folder": copy.parent.name, "at": kept_at(copy)}
        for copy in kept_notebooks(notebook.parent)
    ]


def kept_model(workspace: Path, folder: str, name: str) -> Json:
    """A kept notebook in the form of Jupyter's contents API."""
    copy = next((one for one in kept_notebooks(workspace) if one.parts[-2:] == (folder, name)), None)
    if copy is None:
        raise LabError(f"No copy of {name} is kept in {folder}.")
    content = nbformat.v4.reads(encode(saved.read_notebook(copy)))
    for output in (output for cell in content.cells for output in cell.get("outputs", [])):
        output.get("data", {}).pop(saved.WIDGET_MIME, None)  # It has no kernel, so its HTML is shown.
    modified = datetime.fromtimestamp(copy.stat().st_mtime, UTC).isoformat()
    return {
        "name": name,
        "type": "notebook",
        "format": "json",
        "mimetype": None,
        "writable": False,
        "created": modified,
        "last_modified": modified,
        "content": content,
    }


def marks(notebook: Path, _: None) -> Json:
    workspace = notebook.parent
    report = _labkit(workspace, "grade", ".", "--out", str(MARKS_FOLDER))
    pages = list((workspace / MARKS_FOLDER).glob("feedback/*.html"))
    return {"report": report, "page": pages[0].read_text("utf-8") if len(pages) == 1 else None}


def submit(notebook: Path, _: None) -> Json:
    return {"report": _labkit(notebook.parent, "submit", ".", "--out", SUBMISSION), "file": SUBMISSION}


def _entry(notebook: Json) -> Entry:
    if (lab_id := saved.lab_started_by(notebook)) not in entries():
        raise LabError("Only a lab that comes with labkit can be reset. Take a new copy from the handout.")
    return entries()[str(lab_id)]


def _essentials(cell: Json) -> tuple[Any, ...]:
    return cell.get("id"), cell.get("cell_type"), saved.source_of(cell), bool(cell.get("outputs"))


def _labkit(workspace: Path, *arguments: str) -> str:
    """The grader forks and handles signals, so it needs a process of its own."""
    command = [sys.executable, "-P", "-X", "utf8", "-m", "labkit", *arguments]
    result = subprocess.run(
        command,
        cwd=workspace,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if result.returncode:
        raise LabError((result.stderr or result.stdout).strip().removeprefix("labkit: "))
    return result.stdout + result.stderr
