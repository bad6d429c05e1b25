"""The notebook that lists the labs, with a learner's progress in each."""

from pathlib import Path

import nbformat

from labkit import views
from labkit.course.catalog import NOTEBOOKS, Entry, entries, handed_out
from labkit.errors import LabError
from labkit.files import write_atomically
from labkit.notebook import saved
from labkit.notebook.ledger import Ledger
from labkit.workspace.folder import encode

START_PAGE = "start_here.ipynb"


def overview(workspace: Path) -> views.View:
    rows = [_row(workspace, entry) for entry in (entries() | handed_out(workspace)).values()]
    return views.prose("\n".join(["| Lab | Minutes | Predictions | Exercises | |", "|-|-|-|-|-|", *rows]))


def refresh_start_page(workspace: Path) -> None:
    """Write the page with its table filled in, unless the learner has put something of their own in it."""
    path, page = workspace / START_PAGE, nbformat.read(NOTEBOOKS / START_PAGE, as_version=4)
    if path.exists() and not _same_sources(path, page):
        return
    table = next(cell for cell in page.cells if cell.cell_type == "code")
    table.outputs = [nbformat.v4.new_output("display_data", {"text/markdown": overview(workspace).text})]
    table.execution_count = 1
    table.metadata["tags"] = ["nbval-ignore-output"]
    write_atomically(path, encode(page))


def has_begun(workspace: Path) -> bool:
    return any(Ledger(workspace, lab_id).path.exists() for lab_id in entries())


def _same_sources(path: Path, page: nbformat.NotebookNode) -> bool:
    try:
        sources = list(filter(None, map(saved.source_of, saved.read_notebook(path)["cells"])))
    except LabError:
        return False
    return sources == [cell.source for cell in page.cells]


def _row(workspace: Path, entry: Entry) -> str:
    lab = entry.lab
    start = f"| [{lab.id} {lab.title}]({entry.notebook.name}) | {lab.minutes} |"
    try:
        record = Ledger(workspace, lab.id).read()
    except LabError:
        return f"{start} ? | ? | ⚠ open the lab to see what is wrong |"
    locked = sum(question.id in record.predictions for question in lab.questions)
    passed = sum(exercise.id in record.passed for exercise in lab.exercises)
    done = locked + passed == len(lab.questions) + len(lab.exercises)
    standing = "✓ done" if done else "begun" if locked + passed else ""
    return f"{start} {locked} of {len(lab.questions)} | {passed} of {len(lab.exercises)} | {standing} |"
