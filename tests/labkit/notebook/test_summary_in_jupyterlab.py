"""As lab 0.2 is edited, its summary and the start page say what the grader will. The tests run in order."""

import csv
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from labkit.course.catalog import find
from labkit.course.editions import check_call, learner_edition, solution
from labkit.workspace.start_page import overview
from tests.browser import Notebook, chromium, jupyterlab, new_page
from tests.labs import labkit

pytestmark = pytest.mark.slow

ENTRY = find("0.2")
RIGHT, CHECK = solution(ENTRY).exercises["desk_limit"], check_call("desk_limit")
NEARLY_RIGHT = RIGHT.replace("60s", "59s")
ANSWER = "check-desk_limit"


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    root = tmp_path_factory.mktemp("visit")
    with chromium() as browser, jupyterlab(root / "workspace", root / "home") as address:
        notebook = Notebook(new_page(browser), address, ENTRY.notebook.name)
        summary = notebook.cell_ids()[-1]
        notebook.run_through(summary)
        yield SimpleNamespace(notebook=notebook, workspace=root / "workspace", summary=summary, root=root)


def expect_passed(visit, count):
    expect(visit.notebook.cell(visit.summary)).to_contain_text(f"{count} of 1 exercises passed")
    assert f"{ENTRY.notebook.name}) | 10 | 0 of 3 | {count} of 1 |" in overview(visit.workspace).text


def graded(visit, save=True):
    if save:
        visit.notebook.save()
    result = labkit("grade", visit.workspace / ENTRY.notebook.name, "--out", visit.root / "marks")
    assert result.returncode == 0, result.stderr
    (row,) = csv.DictReader((visit.root / "marks" / "grades.csv").read_text("utf-8").splitlines())
    return row["status"], row["exercises_passed"]


def test_a_what_if_in_another_cell_takes_no_pass_away(visit):
    expect(visit.notebook.rewrite(ANSWER, RIGHT + CHECK)).to_contain_text("✓ Passed")
    visit.what_if = visit.notebook.insert_below(ANSWER)
    what_if = visit.notebook.rewrite(
        visit.what_if, 'lab.check("desk_limit", desk_limit.replace("60s", "30s"))'
    )
    expect(what_if).to_contain_text("the exercise keeps its points")
    expect_passed(visit, 1)
    assert graded(visit) == ("graded", "1")


def test_breaking_the_cell_that_passed_does(visit):
    expect(visit.notebook.rewrite(ANSWER, NEARLY_RIGHT + CHECK)).to_contain_text("a millisecond before 60")
    expect_passed(visit, 0)
    assert graded(visit) == ("graded", "0")


def test_so_does_deleting_it(visit):
    expect(visit.notebook.rewrite(visit.what_if, RIGHT + CHECK)).to_contain_text("✓ Passed")
    expect_passed(visit, 1)
    visit.notebook.cell(visit.what_if)
    visit.notebook.command("notebook:delete-cell")
    visit.notebook.rewrite(ANSWER, NEARLY_RIGHT + CHECK)
    expect_passed(visit, 0)


def test_so_does_breaking_the_answer_that_a_later_cell_checked(visit):
    visit.notebook.rewrite(ANSWER, RIGHT + CHECK)
    again = visit.notebook.insert_below(ANSWER)
    expect(visit.notebook.rewrite(again, CHECK)).to_contain_text("✓ Passed")
    broken = visit.notebook.rewrite(ANSWER, NEARLY_RIGHT + CHECK)
    expect(broken).to_contain_text("Not yet")
    expect(broken).not_to_contain_text("keeps its points")
    expect_passed(visit, 0)
    visit.notebook.cell(again)
    visit.notebook.command("notebook:delete-cell")


def test_a_right_variable_with_no_check_passes(visit):
    visit.notebook.rewrite(ANSWER, RIGHT)
    expect_passed(visit, 1)
    assert graded(visit) == ("graded", "1")


def test_an_answer_that_was_changed_and_not_run_again_goes_to_review(visit):
    visit.notebook.rewrite(ANSWER, NEARLY_RIGHT, run=False)
    assert graded(visit) == ("review", "0")


def test_a_reset_exercise_is_not_attempted_and_needs_no_review(visit):
    visit.notebook.rewrite(ANSWER, RIGHT + CHECK)
    expect_passed(visit, 1)
    visit.notebook.save()
    assert labkit("reset", "0.2", "desk_limit", "--dir", visit.workspace).returncode == 0
    assert graded(visit, save=False) == ("graded", "0")


def test_a_changed_request_is_neither_right_nor_wrong(visit):
    visit.notebook.rewrite(visit.notebook.insert_below(ANSWER), 'lab.lock("unadvertised_limit", 60)')
    reveal, ids = "reveal-unadvertised_limit", visit.notebook.cell_ids()
    expect(visit.notebook.cell(reveal)).to_contain_text("As you predicted")
    request = ids[ids.index(reveal) - 1]
    (source,) = [cell.source for cell in learner_edition(ENTRY).cells if cell.id == request]
    visit.notebook.rewrite(request, source.replace("range(100)", "range(30)"))
    changed = visit.notebook.rewrite(reveal, 'lab.reveal("unadvertised_limit", replies)')
    expect(changed).to_contain_text("A different outcome")
    expect(changed).to_contain_text("30 requests")
    expect(changed).not_to_contain_text("Fewer got through")
    expect(visit.notebook.rewrite(visit.summary, "lab.progress()")).to_contain_text("locked, and correct")
