"""The notebook that lists the labs, with a learner's progress in each."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import nbformat

from labkit import views
from labkit.course.catalog import NOTEBOOKS, Entry, entries
from labkit.errors import LabError
from labkit.files import Backup, is_plain_file, write_atomically
from labkit.notebook import saved
from labkit.notebook.ledger import Ledger
from labkit.notebook.passes import earned_in
from labkit.workspace.cells import fingerprint
from labkit.workspace.choice import labs_in
from labkit.workspace.folder import GLOSSARY, REVIEW_PAGE, encode
from labkit.workspace.handout import GET_LABS, Handout, Outline
from labkit.workspace.manifest import Manifest, read_manifest
from labkit.workspace.renamed import holding_the_work
from labkit.workspace.routes import ROUTES, hours
from stack.support.json_input import Json

START_PAGE = "start_here.ipynb"
# What labkit writes beside the labs. None is anybody's work.
PAGES = (START_PAGE, REVIEW_PAGE, GLOSSARY, GET_LABS)
_DONE = "✓ done"
_DAMAGED = "? | ? | ⚠ open the lab to see what is wrong |"
_OTHER_PAGES = [
    (REVIEW_PAGE, "Review", "try the predictions that you got wrong again, with other values"),
    (GLOSSARY, "Glossary", "each term, and the lab that teaches it"),
]
# The text above and below the table when there is no bundled lab, as in an exam.
_OWN_LABS_ONLY = (
    "# Start here\n\nOpen a lab from the table. JupyterLab keeps the table up to date. In another editor, "
    "run its cell.\n\nThe table counts the exercises that have passed a check here. One that only your "
    "instructor can check is not counted, even when your answer is right.",
    "The buttons are in the toolbar above. **Hand in** gives you a zip of your work. In a lab, **Resume** "
    "takes you back to where you were, and **Reset…** starts an exercise or the whole lab again. Your old "
    "work is then under **Kept work**.\n\nAn editor other than JupyterLab has no such buttons. There, run "
    "`labkit submit` in this folder.",
)
# The fingerprints of the page's cells in earlier releases. Such a page is replaced by today's.
_EARLIER_EDITIONS = [["b85a393bd6245040e5c15230", "941bf387487292fde15eed01", "29c2b83e752dd11938acc7bd"]]


def overview(workspace: Path, *, loading_own_labs: bool = True) -> views.View:
    """An instructor's lab that came without a handout has totals only if its module is loaded."""
    handout, rows, minutes = Handout(workspace), {}, {}
    for entry in labs_of(workspace).values():
        outline = handout.outline(entry.id) or (Outline.of(entry.lab) if loading_own_labs else None)
        rows[entry.id] = _row(workspace, entry, outline) if outline else _row_unloaded(workspace, entry)
        minutes[entry.id] = outline.minutes if outline else 0
    table = "\n".join(["| Lab | Minutes | Predictions | Exercises | Status |", "|-|-|-|-|-|", *rows.values()])
    links = [
        f"- [{title}]({name}): {use}." for name, title, use in _OTHER_PAGES if (workspace / name).exists()
    ]
    return views.prose(
        "\n\n".join(filter(None, [_routes(workspace, minutes, rows), table, "\n".join(links)]))
    )


def _routes(workspace: Path, minutes: Mapping[str, int], rows: Mapping[str, str]) -> str:
    """A handout of a few labs is a route already, so only a workspace with the whole course has these."""
    labs = entries()
    if not labs.keys() <= minutes.keys():
        return ""

    def link(lab_id: str) -> str:
        done = " ✓" if rows[lab_id].endswith(f"{_DONE} |") else ""
        return f"[{lab_id}]({quote(holding_the_work(workspace, labs[lab_id]))}){done}"

    lines = ["| Route | Hours | Labs, in order |", "|-|-|-|"]
    for title, outcome, ids in (route for route in ROUTES if labs.keys() >= set(route.labs)):
        time = hours(sum(minutes[lab_id] for lab_id in ids))
        lines.append(f"| __{title}.__ {outcome} | {time} | {', '.join(map(link, ids))} |")
    time = hours(sum(minutes[lab_id] for lab_id in labs))
    return "\n".join([*lines, f"| __Everything.__ It ends with the capstone. | {time} | The table below |"])


def labs_of(workspace: Path) -> dict[str, Entry]:
    """For what must be shown even when the manifest is damaged."""
    manifest = Manifest(labs=[])
    with suppress(LabError):
        manifest = read_manifest(workspace)
    return labs_in(workspace, manifest)


def has_bundled_labs(workspace: Path) -> bool:
    return bool(labs_of(workspace).keys() & entries().keys())


def overview_output(workspace: Path) -> Json:
    """For a page that the learner has only opened. Jupyter draws Markdown even in an untrusted page."""
    return {"text/markdown": overview(workspace, loading_own_labs=False).text}


def refresh_start_page(workspace: Path) -> str:
    """Write the page with its table filled in, unless the learner has written in it.

    Returns what to tell the user, if anything.
    """
    path, edition = workspace / START_PAGE, _edition(has_bundled_labs(workspace))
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


def _edition(with_bundled_labs: bool) -> nbformat.NotebookNode:
    page = nbformat.read(NOTEBOOKS / START_PAGE, as_version=4)
    if not with_bundled_labs:
        page.cells[0].source, page.cells[-1].source = _OWN_LABS_ONLY
    return page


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
    for known in (edition, _edition(True), _edition(False)):
        if cells == [(cell.cell_type, cell.source) for cell in known.cells]:
            return page if known is edition else edition
    return None


def _table_outputs(workspace: Path) -> list[nbformat.NotebookNode]:
    with suppress(LabError, OSError):
        return [nbformat.v4.new_output("display_data", overview_output(workspace))]
    return []


def _row_unloaded(workspace: Path, entry: Entry) -> str:
    name = re.sub(r"[^\w.]|_", " ", entry.notebook.stem)
    start, ledger = f"| [{name}]({quote(entry.notebook.name)}) | |", Ledger(workspace, entry.id)
    try:
        locked, passed = len(ledger.read().predictions), sum(earned_in(workspace, ledger).values())
    except LabError:
        return f"{start} {_DAMAGED}"
    return f"{start} {locked} | {passed:.3g} | {'begun' if locked + passed else ''} |"


def _row(workspace: Path, entry: Entry, lab: Outline) -> str:
    title = re.sub(r"[][|<>`*_$\\]", r"\\\g<0>", " ".join([entry.id, *lab.title.split()]))
    name = holding_the_work(workspace, entry)
    there = (workspace / name).exists()
    start = f"| {f'[{title}]({quote(name)})' if there else title} | {lab.minutes} |"
    try:
        ledger = Ledger(workspace, entry.id)
        record, earned = ledger.read(), earned_in(workspace, ledger)
    except LabError:
        return f"{start} {_DAMAGED}"
    locked = sum(question in record.predictions for question in lab.questions)
    passed = sum(earned.get(exercise, 0) for exercise in lab.exercises)
    done = locked + passed == len(lab.questions) + len(lab.exercises)
    status = _DONE if done else "begun" if locked + passed else ""
    if not there:
        status = f"run [{GET_LABS}]({GET_LABS})" if (workspace / GET_LABS).exists() else "run `labkit init .`"
        status += " to get it"
    return f"{start} {locked} of {len(lab.questions)} | {passed:.3g} of {len(lab.exercises)} | {status} |"
