"""What JupyterLab asks of labkit. Most actions take the notebook whose button was pressed, and one argument.

They run in the Jupyter server, also when a notebook is only opened. So only a button, such as Reset, may
load an instructor's module.
"""

import json
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import nbformat

from labkit.course.catalog import Entry, entries, handed_out
from labkit.errors import LabError
from labkit.notebook import saved
from labkit.notebook.ledger import Ledger, Record
from labkit.notebook.progress import current_outputs
from labkit.workspace.folder import REVIEW_PAGE, Workspace, encode
from labkit.workspace.handout import Handout
from labkit.workspace.kept import kept_at, kept_notebooks
from labkit.workspace.resume import resume_plan
from labkit.workspace.start_page import START_PAGE, has_bundled_labs, overview_output
from stack.support.json_input import Json

MARKS_FOLDER = Path(".labkit", "marks")
SUBMISSION = "submission.zip"


def state(notebook: Path, _: None) -> Json:
    """What the notebook is, and its outputs that show progress, as they are now."""
    # Only an instructor can mark a lab of their own.
    return _state(notebook) | {"canMark": has_bundled_labs(notebook.parent)}


def _state(notebook: Path) -> Json:
    if notebook.name == START_PAGE:
        return {"kind": "start page", "outputs": {"overview": overview_output(notebook.parent)}}
    if notebook.name == REVIEW_PAGE:
        return {"kind": "review", "outputs": {}}
    lab_id = saved.lab_started_by(saved.read_notebook(notebook))
    if lab_id is None:
        return {"kind": "other", "outputs": {}}
    start_page = START_PAGE if notebook.with_name(START_PAGE).exists() else None
    found: Json = {"kind": "lab", "startPage": start_page, "outputs": {}}
    if outline := Handout(notebook.parent).outline(lab_id):
        found["exercises"] = [{"id": name, "title": title} for name, title in outline.exercises.items()]
    if lab_id in entries():
        with suppress(LabError):  # The lab's first cell reports a damaged ledger, and Reset repairs it.
            found["outputs"] = current_outputs(entries()[lab_id].lab, notebook)
    return found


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
        workspace.reset(_entry(before, notebook.parent), None, notebook.name)
        return {"cells": None, "notices": workspace.notices}
    written: dict[Path, bytes] = {}
    workspace.reset(_entry(before, notebook.parent), str(exercise_id), notebook.name, written.__setitem__)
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
    paths = _bundled_notebooks(workspace) if handed_out(workspace) else []
    report = _labkit(workspace, "grade", *(paths or ["."]), "--out", str(MARKS_FOLDER))
    pages = list((workspace / MARKS_FOLDER).glob("feedback/*.html"))
    return {"report": report, "page": pages[0].read_text("utf-8") if len(pages) == 1 else None}


def submit(notebook: Path, _: None) -> Json:
    return {"report": _labkit(notebook.parent, "submit", ".", "--out", SUBMISSION), "file": SUBMISSION}


def _entry(notebook: Json, workspace: Path) -> Entry:
    labs = entries() | Handout(workspace).own_labs()
    if (lab_id := saved.lab_started_by(notebook)) not in labs:
        raise LabError("This lab came with no clean copy. Ask your instructor for a new handout.")
    return labs[str(lab_id)]


def _bundled_notebooks(workspace: Path) -> list[str]:
    """The grader would report an instructor's own lab as a file that it cannot grade."""
    found = []
    for path in sorted(workspace.glob("*.ipynb")):
        with suppress(LabError):
            if saved.lab_started_by(saved.read_notebook(path)) in entries():
                found.append(f"./{path.name}")
    return found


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
