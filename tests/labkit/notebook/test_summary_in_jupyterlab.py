"""As lab 0.2 is edited, its summary and the start page say what the grader will. The tests run in order."""

import csv
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from labkit.course.catalog import find
from labkit.course.editions import check_call, solution
from labkit.workspace.start_page import overview
from tests.browser import Notebook, chromium, jupyterlab, new_page
from tests.labs import labkit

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
    assert f"| 0 of 3 | {count} of 1 |" in overview(visit.workspace).text.splitlines()[2]


def graded(visit):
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


def test_a_right_variable_with_no_check_passes(visit):
    visit.notebook.rewrite(ANSWER, RIGHT)
    visit.notebook.rewrite(visit.summary, "lab.progress()")
    expect_passed(visit, 1)
    assert graded(visit) == ("graded", "1")


def test_an_answer_that_was_changed_and_not_run_again_goes_to_review(visit):
    visit.notebook.rewrite(ANSWER, NEARLY_RIGHT, run=False)
    assert graded(visit) == ("review", "0")
