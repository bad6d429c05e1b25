"""The notebook that lists the labs, with a learner's progress in each."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import nbformat

from labkit import views
from labkit.course.catalog import NOTEBOOKS, Entry, entries, handed_out
from labkit.errors import LabError
from labkit.files import Backup, is_plain_file, write_atomically
from labkit.notebook import saved
from labkit.notebook.ledger import Ledger
from labkit.notebook.passes import passed_in
from labkit.workspace.cells import fingerprint
from labkit.workspace.folder import GLOSSARY, REVIEW_PAGE, encode
from labkit.workspace.renamed import holding_the_work
from stack.support.json_input import Json

START_PAGE = "start_here.ipynb"
PAGES = (START_PAGE, REVIEW_PAGE, GLOSSARY)  # What labkit writes beside the labs. None is anybody's work.
_DAMAGED = "? | ? | ⚠ open the lab to see what is wrong |"
_OTHER_PAGES = [
    (REVIEW_PAGE, "Review", "try the predictions that you got wrong again, with other values"),
    (GLOSSARY, "Glossary", "each term, and the lab that teaches it"),
]
# The fingerprints of the page's cells in earlier releases. Such a page is replaced by today's.
_EARLIER_EDITIONS = [["b85a393bd6245040e5c15230", "941bf387487292fde15eed01", "29c2b83e752dd11938acc7bd"]]


def overview(workspace: Path, *, loading_own_labs: bool = True) -> views.View:
    """Loading an instructor's lab runs its module. Without that, its row has no totals."""
    rows = [
        _row(workspace, entry)
        if loading_own_labs or not entry.own_module
        else _row_unloaded(workspace, entry)
        for entry in (entries() | handed_out(workspace)).values()
    ]
    table = "\n".join(["| Lab | Minutes | Predictions | Exercises | Status |", "|-|-|-|-|-|", *rows])
    links = [
        f"- [{title}]({name}): {use}." for name, title, use in _OTHER_PAGES if (workspace / name).exists()
    ]
    return views.prose("\n\n".join(filter(None, [table, "\n".join(links)])))


def overview_output(workspace: Path) -> Json:
    """For a page that the learner has only opened. Jupyter draws Markdown even in an untrusted page."""
    return {"text/markdown": overview(workspace, loading_own_labs=False).text}


def refresh_start_page(workspace: Path) -> str:
    """Write the page with its table filled in, unless the learner has written in it.

    Returns what to tell the user, if anything.
    """
    path, edition = workspace / START_PAGE, nbformat.read(NOTEBOOKS / START_PAGE, as_version=4)
    page = _unedited(path, edition) if os.path.lexists(path) else edition
    if page is None:
        return ""
    table = next(filter(saved.source_of, saved.code_cells(page["cells"])))
    before, outputs = table.get("outputs") or [], _table_outputs(workspace)
    if page is not edition and (before == outputs or not outputs):
        return ""
    table.update(outputs=outputs, execution_count=1)
    if page is edition:
        table["metadata"]["tags"] = ["nbval-ignore-output"]
    content = encode(page)
    with Backup(workspace) as backup:
        # Only the cell's output is replaced. It is labkit's own, unless the learner has run the cell.
        if any(list(output.get("data", {})) != ["text/markdown"] for output in before):
            backup.keep(path)
        write_atomically(path, content)
    return f"{START_PAGE}: has a new table. Your earlier page is in {backup.path}." if backup.path else ""


def has_begun(workspace: Path) -> bool:
    return any(Ledger(workspace, lab_id).path.exists() for lab_id in entries())


def _unedited(path: Path, edition: nbformat.NotebookNode) -> Json | None:
    if not is_plain_file(path):
        return None
    try:
        page = nbformat.v4.reads(encode(saved.read_notebook(path)))
    except LabError:
        return None
    cells = [(cell.get("cell_type"), text) for cell in page["cells"] if (text := saved.source_of(cell))]
    if [fingerprint(cell) for cell in page["cells"] if saved.source_of(cell)] in _EARLIER_EDITIONS:
        return edition
    unedited = cells == [(cell.cell_type, cell.source) for cell in edition.cells]
    return page if unedited else None


def _table_outputs(workspace: Path) -> list[nbformat.NotebookNode]:
    with suppress(LabError, OSError):
        return [nbformat.v4.new_output("display_data", overview_output(workspace))]
    return []


def _row_unloaded(workspace: Path, entry: Entry) -> str:
    name = re.sub(r"[^\w.]|_", " ", entry.notebook.stem)
    start, ledger = f"| [{name}]({quote(entry.notebook.name)}) | |", Ledger(workspace, entry.id)
    try:
        locked, passed = len(ledger.read().predictions), len(passed_in(workspace, ledger))
    except LabError:
        return f"{start} {_DAMAGED}"
    return f"{start} {locked} | {passed} | {'begun' if locked + passed else ''} |"


def _row(workspace: Path, entry: Entry) -> str:
    lab = entry.lab
    start = f"| [{lab.id} {lab.title}]({quote(holding_the_work(workspace, entry))}) | {lab.minutes} |"
    try:
        ledger = Ledger(workspace, lab.id)
        record, passes = ledger.read(), passed_in(workspace, ledger)
    except LabError:
        return f"{start} {_DAMAGED}"
    locked = sum(question.id in record.predictions for question in lab.questions)
    passed = sum(exercise.id in passes for exercise in lab.exercises)
    done = locked + passed == len(lab.questions) + len(lab.exercises)
    status = "✓ done" if done else "begun" if locked + passed else ""
    return f"{start} {locked} of {len(lab.questions)} | {passed} of {len(lab.exercises)} | {status} |"
