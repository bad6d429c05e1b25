"""Reloads, a kernel restart and resets in lab 0.2, in Chromium and in Firefox. The tests run in order."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from labkit.course.catalog import find
from labkit.course.editions import check_call, learner_edition, solution
from labkit.notebook import saved
from labkit.notebook.ledger import Ledger
from tests.browser import Notebook, chromium, jupyterlab, new_page, until
from tests.firefox import firefox_page
from tests.labs import labkit

pytestmark = pytest.mark.slow

ENTRY = find("0.2")
NAME, CELLS = ENTRY.notebook.name, learner_edition(ENTRY).cells
RIGHT = solution(ENTRY).exercises["desk_limit"] + check_call("desk_limit")
ANSWER, SUMMARY = "check-desk_limit", CELLS[-1].id
ASK, REVEAL = "ask-off_topic_request", "reveal-off_topic_request"


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def visit(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("visit")
    with ExitStack() as stack:
        if request.param == "firefox":
            page = stack.enter_context(firefox_page(root / "firefox"))
        else:
            page = new_page(stack.enter_context(chromium()))
        address = stack.enter_context(jupyterlab(root / "workspace", root / "home"))
        notebook = Notebook(page, address, NAME)
        yield SimpleNamespace(notebook=notebook, page=page, workspace=root / "workspace", home=root / "home")


def in_file(visit, name=NAME):
    return {cell["id"]: cell for cell in saved.read_notebook(visit.workspace / name)["cells"]}


def on_screen(visit):
    cells = visit.page.evaluate("() => JSON.parse(JSON.stringify(jupyterapp.shell.currentWidget.model))")
    return {cell["id"]: cell for cell in cells["cells"]}


def run(visit, cell_id):
    visit.notebook.cell(cell_id)
    visit.notebook.command("notebook:run-cell")


def is_trusted(visit, cell_id):
    """Jupyter removes the style from an output that it does not trust."""
    visit.notebook.cell(cell_id)
    return visit.page.evaluate("id => !!document.querySelector(`[data-cell-id='${id}'] style`)", cell_id)


def test_a_lock_after_a_reload_reaches_the_file_and_the_summary(visit):
    notebook = visit.notebook
    notebook.run_through(REVEAL)
    run(visit, SUMMARY)
    notebook.wait_for_text(SUMMARY, "0 of 3 predictions")
    notebook.wait_until_saved()
    notebook.reload()
    notebook.click("The agent completes the task", ASK)
    notebook.click("Lock prediction", ASK)
    until(lambda: "As you predicted" in str(in_file(visit)[REVEAL]["outputs"]))
    notebook.wait_for_text(SUMMARY, "1 of 3 predictions")
    notebook.wait_for_text(SUMMARY, "locked, and correct")
    alone = {"cells": [in_file(visit)[ASK]]}
    assert saved.predictions_in(alone, "0.2")["off_topic_request"].answer == "completed"


def test_after_a_restart_one_click_resumes_at_the_open_question(visit):
    notebook, ask, reveal = visit.notebook, "ask-unadvertised_limit", "reveal-unadvertised_limit"
    notebook.run_through(reveal)
    notebook.wait_for_text(reveal, "Closed")
    notebook.wait_until_saved()
    notebook.restart_kernel()
    for reloaded in (False, True):
        if reloaded:
            notebook.reload()
        notebook.wait_for_text(ask, "Resume the lab")
        assert "Lock prediction" not in notebook.text(ask)
        notebook.wait_for_text(reveal, "Closed")
        notebook.wait_for_text(REVEAL, "As you predicted")

    notebook.cell(SUMMARY)
    notebook.click("Resume")
    until(lambda: on_screen(visit)[SUMMARY]["execution_count"] == 10 and notebook.active_cell_id() == ask)
    notebook.wait_for_text(ask, "Lock prediction")
    assert "Closed" in notebook.text(reveal) and on_screen(visit)[ANSWER]["execution_count"] is None


def test_a_pass_is_saved(visit):
    visit.notebook.rewrite(ANSWER, RIGHT)
    until(lambda: "1 of 1 exercises" in str(in_file(visit)[SUMMARY]["outputs"]))
    visit.notebook.wait_until_saved()
    visit.notebook.reload()
    visit.notebook.wait_for_text(ANSWER, "✓ Passed")
    assert on_screen(visit)[ANSWER]["source"] == RIGHT


def test_reset_changes_one_exercise_and_keeps_unsaved_edits(visit):
    notebook = visit.notebook
    notebook.rewrite("source-files", "# my note, not saved", run=False)
    notebook.rewrite(ANSWER, f"# nor this\n{RIGHT}", run=False)
    notebook.cell(REVEAL)
    visit.page.evaluate(
        "id => { window.drawn = document.querySelector(`[data-cell-id='${id}'] .labkit`) }", REVEAL
    )
    before = on_screen(visit)
    notebook.click("Reset…")
    notebook.click("Reset")
    until(lambda: "0 of 1 exercises" in str(in_file(visit)[SUMMARY]["outputs"]))

    after = on_screen(visit)
    assert list(after) == list(before)
    assert [name for name in after if after[name] != before[name]] == [ANSWER, SUMMARY]
    assert after[ANSWER]["source"] == next(cell.source for cell in CELLS if cell.id == ANSWER)
    assert saved.source_of(in_file(visit)["source-files"]) == "# my note, not saved"
    notebook.cell(REVEAL)
    assert visit.page.evaluate("() => drawn.isConnected")
    run(visit, SUMMARY)  # The kernel still had the answer's variable.
    notebook.wait_for_text(SUMMARY, "1 of 3 predictions locked, 0 of 1 exercises")


def test_kept_work_opens_without_a_copy_or_a_kernel(visit):
    (copy,) = visit.workspace.glob(f".labkit/kept/*/{NAME}")
    files = set(visit.workspace.glob("[!.]*"))
    visit.notebook.click("Kept work")
    visit.notebook.click("Open")
    visit.page.wait_for_function("() => jupyterapp.shell.currentWidget.node.querySelector('.labkit-kept')")
    assert on_screen(visit)[ANSWER]["source"] == f"# nor this\n{RIGHT}"
    visit.notebook.wait_for_text("ask-unadvertised_limit", "lab.lock(")
    assert visit.page.evaluate("() => !jupyterapp.shell.currentWidget.sessionContext.session")
    assert set(visit.workspace.glob("[!.]*")) == files and not (copy.parent / ".labkit").exists()
    visit.notebook.command("application:close")
    visit.notebook.command("docmanager:open", path=NAME)


def test_a_reset_from_the_command_line_reaches_the_open_notebook(visit, monkeypatch):
    notebook = visit.notebook
    notebook.rewrite(ANSWER, RIGHT)
    until(lambda: "1 of 1 exercises" in str(in_file(visit)[SUMMARY]["outputs"]))
    notebook.wait_until_saved()
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(visit.home / "JUPYTER_DATA_DIR"))
    assert labkit("reset", "0.2", "desk_limit", cwd=visit.workspace).returncode == 0
    visit.page.evaluate("() => window.dispatchEvent(new Event('focus'))")
    until(lambda: "maxTokens: 50" in on_screen(visit)[ANSWER]["source"])
    notebook.wait_for_text(REVEAL, "As you predicted")
    assert is_trusted(visit, REVEAL)
    run(visit, SUMMARY)
    notebook.wait_for_text(SUMMARY, "0 of 1 exercises")


def test_resetting_the_lab_asks_its_questions_again(visit):
    notebook = visit.notebook
    notebook.click("Reset…")
    visit.page.wait_for_function("() => document.querySelector('.jp-Dialog select')")
    visit.page.evaluate("() => { document.querySelector('.jp-Dialog select').value = '' }")
    notebook.click("Reset")
    until(lambda: [cell["source"] for cell in on_screen(visit).values()] == [cell.source for cell in CELLS])
    assert Ledger(visit.workspace, "0.2").read().predictions == {}
    notebook.run_through(REVEAL)
    notebook.wait_for_text(ASK, "Lock prediction")
    notebook.wait_for_text(REVEAL, "Closed")
