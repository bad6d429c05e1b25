"""One learner's visit to JupyterLab, served under a base URL as on JupyterHub. The tests run in order."""

import csv
import shutil
from types import SimpleNamespace

import psutil
import pytest
from playwright.sync_api import expect

from labkit.notebook import saved
from labkit.notebook.ledger import Ledger
from tests.browser import Notebook, chromium, jupyterlab, new_page, until
from tests.labs import gone, labkit

NAME = "5.3_a2a_gateway.ipynb"


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    root = tmp_path_factory.mktemp("visit")
    workspace = root / "mes ateliers d'été"
    with chromium() as browser, jupyterlab(workspace, root / "home", "/user/student-1/") as address:
        notebook = Notebook(new_page(browser), address, NAME)
        notebook.run_through("reveal-who_can_read")
        yield SimpleNamespace(notebook=notebook, page=notebook.page, workspace=workspace)


def lock(notebook, question, *labels):
    cell = notebook.cell(f"ask-{question}")
    for label in labels:
        cell.get_by_text(label, exact=True).locator("input").or_(
            cell.get_by_label(label, exact=True)
        ).first.check()
    cell.get_by_role("button", name="Lock prediction").click()
    return cell


def test_a_closed_reveal_leaves_no_trace_in_the_saved_file(visit):
    expect(visit.notebook.cell("reveal-card_diff")).to_contain_text("Lock your prediction above")
    visit.notebook.save()
    content = (visit.workspace / NAME).read_text("utf-8")
    assert "Lock your prediction above" in content
    assert "still names the agent" not in content
    assert not any(
        record.observed for record in saved.records_in(saved.read_notebook(visit.workspace / NAME))
    )


def test_an_empty_form_does_not_lock(visit):
    expect(lock(visit.notebook, "card_diff")).to_contain_text("Tick every option that applies")
    assert Ledger(visit.workspace, "5.3").read().predictions == {}


def test_locking_opens_the_reveal_and_the_saved_notebook_alone_is_graded(visit, tmp_path):
    expect(lock(visit.notebook, "card_diff", "url")).to_contain_text("Prediction locked")
    reveal = visit.notebook.cell("reveal-card_diff")
    expect(reveal).to_contain_text("Not what you predicted")
    expect(reveal).to_contain_text("It looks as if url should move")
    visit.notebook.save()

    alone = shutil.copy(visit.workspace / NAME, tmp_path / "handed in.ipynb")
    assert saved.predictions_in(saved.read_notebook(alone), "5.3")["card_diff"].answer == ["url"]
    result = labkit("grade", alone, "--out", tmp_path / "marks", "--no-sandbox")
    assert result.returncode == 0, result.stderr
    (row,) = csv.DictReader((tmp_path / "marks" / "grades.csv").read_text("utf-8-sig").splitlines())
    assert (row["lab"], row["score"], row["predictions_made"]) == ("5.3", "0.51", "1")


def test_the_learners_browser_judges_cors(visit):
    lock(visit.notebook, "who_can_read", "The web client, from the gateway")
    rows = visit.notebook.cell("reveal-who_can_read").locator("tr", has_text="your browser")
    expect(rows).to_have_count(3)
    assert [("✓ can read" in row, "notebook" in row) for row in rows.all_inner_texts()] == [
        (True, False),
        (False, True),
        (False, False),
    ]


def test_the_progress_summary_follows_a_lock(visit):
    summary = visit.notebook.cell(saved.read_notebook(visit.workspace / NAME)["cells"][-1]["id"])
    visit.notebook.command("notebook:run-cell")
    expect(summary).to_contain_text("2 of 18 predictions locked")
    cell = visit.notebook.cell("ask-discovery_cost")
    cell.get_by_label("Your number").fill("3")
    cell.get_by_role("button", name="Lock prediction").press("Enter")
    expect(summary).to_contain_text("3 of 18 predictions locked")


def test_enter_in_a_number_box_locks_what_is_in_it_and_leaving_the_box_does_not(visit):
    cell = visit.notebook.cell("ask-two_gateways")
    visit.notebook.command("notebook:run-cell")
    box = cell.get_by_label("Your number")
    box.fill("-1")
    box.press("Enter")
    expect(cell).to_contain_text("not negative")
    for text, key in (("7", "Tab"), ("120", "Enter")):
        box.fill(text)
        box.press(key)
    expect(cell).to_contain_text("Prediction locked")
    assert Ledger(visit.workspace, "5.3").read().predictions["two_gateways"].answer == 120


def test_the_stand_in_stays_when_the_browser_cannot_reach_the_stack(visit):
    blocked = []
    visit.page.route(lambda url: "?try=" in url, lambda route: (blocked.append(route), route.abort()))
    reveal = visit.notebook.cell("reveal-who_can_read")
    visit.notebook.command("notebook:run-cell")
    until(lambda: visit.page.evaluate("true") and len(blocked) == 2)
    expect(reveal.locator("tr", has_text="Python stand-in")).to_have_count(3)
    visit.page.unroute_all()


def test_a_widget_still_locks_after_a_page_reload(visit):
    visit.notebook.save()
    visit.page.reload()
    visit.notebook.wait_for_kernel()
    expect(visit.notebook.cell("ask-card_diff")).to_contain_text("Prediction locked")
    lock(visit.notebook, "denied_preflight", "200, with no Access-Control-Allow-Origin")
    expect(visit.notebook.cell("reveal-denied_preflight")).to_contain_text("As you predicted")


def test_the_stack_dies_with_the_kernel_and_the_predictions_do_not(visit):
    (kernel,) = [
        process
        for process in psutil.Process().children(recursive=True)
        if not gone(process)
        and "ipykernel_launcher" in process.cmdline()
        and process.cwd() == str(visit.workspace)
    ]
    family = kernel.children(recursive=True)
    assert len(family) >= 5
    kernel.kill()
    until(lambda: all(map(gone, family)))

    visit.page.get_by_role("button", name="Ok").click()  # JupyterLab says that it restarted the kernel.
    visit.notebook.wait_for_kernel()
    visit.notebook.run_through("reveal-denied_preflight")
    expect(visit.notebook.cell("ask-card_diff")).to_contain_text("Prediction locked")
    expect(visit.notebook.cell("reveal-denied_preflight")).to_contain_text("As you predicted")
