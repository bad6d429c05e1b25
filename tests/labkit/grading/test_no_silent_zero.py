"""A pass that the learner saw, and a failure that is ours, never become a quiet zero."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from labkit.course.catalog import entries, find
from labkit.course.editions import check_call, solution
from labkit.grading.adjustments import LOST_PREDICTIONS
from labkit.grading.labs import gradable_labs
from labkit.grading.marking.cache import RunCache
from labkit.notebook.saved import RECORD_MIME
from tests.browser import until
from tests.labkit.grading.classroom import (
    DOUBLE,
    MOTTO,
    NAME,
    PUBLIC_MODULE,
    STARTERS,
    bare_notebook,
    grade,
    notebook,
    passed,
    record,
    write,
    write_tiny_lab,
)

LEDGER = ".labkit/ledger/10.2.json"
GUESS = MOTTO.replace("measure", "guess")
LOCKED = {"shade": "blue"}


def showing_a_pass(content):
    parsed = json.loads(content)
    data = {RECORD_MIME: record(LOCKED), "text/plain": ["✓ Passed: a motto\n", "[1 probe went as wanted]"]}
    parsed["cells"][-1]["outputs"] = [{"output_type": "display_data", "metadata": {}, "data": data}]
    return json.dumps(parsed)


@pytest.fixture
def marked(public_labs, sandbox, tmp_path):
    """Returns the row, and whether the notebook had to be run."""

    def mark(files, labs=public_labs):
        run_cache = RunCache(tmp_path / "out", fresh=False)
        (row,) = (
            grade(write(tmp_path / "me", files), labs, sandbox, tmp_path / "out", run_cache=run_cache)
            .standings[0]
            .rows
        )
        return row, "Findings" in {kind.__name__ for kind in run_cache.ran.values()}

    return mark


@pytest.mark.parametrize(
    "files",
    [
        {NAME: showing_a_pass(notebook(GUESS))},
        {NAME: notebook(GUESS), LEDGER: json.dumps(record(LOCKED) | {"passed": ["motto"]})},
    ],
    ids=["output", "ledger"],
)
def test_a_saved_pass_earns_nothing_but_asks_for_review_and_is_never_cached(marked, files):
    for _ in range(2):
        row, ran = marked(files)
        assert (row.status, passed(row), ran) == ("review", set(), True)
        (doubt,) = row.doubts
        assert "shows that motto passed" in doubt and "Got: guess" in doubt


def test_a_saved_pass_with_no_answer_at_all_asks_for_review(marked):
    row, _ = marked({NAME: showing_a_pass(notebook(*STARTERS))})
    assert (row.status, passed(row)) == ("review", set())
    assert "No code cell holds an answer" in row.doubts[0]


def test_a_wrong_answer_that_never_passed_is_a_settled_zero(marked):
    files = {NAME: notebook(GUESS, locked=LOCKED)}
    assert [(row.status, row.score > 0, ran) for row, ran in (marked(files), marked(files))] == [
        ("graded", True, True),  # The point is the prediction's.
        ("graded", True, False),
    ]


def test_a_saved_pass_has_every_cell_run(marked):
    """The first run leaves the request out, and cannot know that it changes a module."""
    request = "import random\nstack.reset()\nrandom.seed(1)"
    answer = 'import random\nmotto = "measure" if random.randrange(10**9) == 144272509 else "guess"'
    row, _ = marked({NAME: showing_a_pass(notebook(request, answer))})
    assert (row.status, passed(row)) == ("graded", {"motto"})


def test_a_check_in_a_raw_cell_earns_nothing_and_the_page_says_why(marked):
    parsed = json.loads(notebook(MOTTO, DOUBLE, locked=LOCKED))
    parsed["cells"][-1]["cell_type"] = "raw"
    row, _ = marked({NAME: json.dumps(parsed)})
    assert passed(row) == {"motto"}
    assert row.notes == ["Cell 8 checks `double`, but it is not a code cell, so it does not run."]


def test_a_lone_notebook_whose_outputs_were_cleared_is_flagged(marked):
    row, _ = marked({NAME: notebook(MOTTO, DOUBLE, locked=None)})
    assert (row.status, row.doubts, passed(row)) == ("review", [LOST_PREDICTIONS], {"motto", "double"})


def test_a_file_that_is_too_large_is_named(marked):
    row, _ = marked(
        {NAME: notebook('motto = open("big.txt").read()', locked=LOCKED), "big.txt": bytes(2**26)}
    )
    assert any("ran without big.txt" in note for note in row.notes)


@pytest.mark.parametrize(
    ("cells", "earns"),
    [
        ([MOTTO, 'motto = "guess"'], set()),
        ([GUESS, 'motto = "measure"'], {"motto"}),
        (['lab.check("motto", "measure")'], set()),
    ],
)
def test_for_a_private_check_only_the_final_value_counts(marked, labs, cells, earns):
    row, _ = marked({NAME: showing_a_pass(notebook(*cells))}, labs)
    assert (row.status, passed(row)) == ("graded", earns)


def labs_whose_motto_check_begins(statement, folder):
    module = PUBLIC_MODULE.replace("def motto(text, trial):\n", f"def motto(text, trial):\n    {statement}\n")
    return gradable_labs(write(write_tiny_lab(folder, public=True), {"10.2_tiny.py": module}))


def test_a_service_that_never_starts_asks_for_review_and_is_never_cached(marked, tmp_path):
    broken = 'trial.start(["door"], settings={"DOOR_SIGNING_KEY": "/absent"})'
    labs = labs_whose_motto_check_begins(broken, tmp_path / "labs")
    for _ in range(2):
        row, ran = marked({NAME: notebook(MOTTO, DOUBLE, locked=LOCKED)}, labs)
        assert (row.status, passed(row), ran) == ("review", {"double"}, True)
        assert "The door did not start" in row.doubts[0]


def test_an_answer_that_catches_its_timeouts_survives_a_stall(sandbox, tmp_path):
    # On its first call, the answer waits until the test has stopped the judge and its stack.
    answer = solution(find("5.1")).exercises["what_is_down"].replace("ConnectError", "RequestError")
    answer = answer.replace("timeout=30", "timeout=patience()")
    patience = """
import subprocess
calls = []
def patience():
    calls.append(calls or subprocess.run(["sleep", "987"]))
    return 1 if len(calls) == 1 else 60
"""
    cells = ['import labkit\nlab = labkit.start("5.1")', patience, f"{answer}\n{check_call('what_is_down')}"]
    write(tmp_path, {"me/x.ipynb": bare_notebook(*cells, "del what_is_down")})

    def sleeper():
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if process.cmdline() == ["sleep", "987"]:
                    return process

    with ThreadPoolExecutor(1) as pool:
        grading = pool.submit(grade, tmp_path / "me", entries(), sandbox, tmp_path / "out")
        waiting = until(sleeper)
        others = set(psutil.Process().children(recursive=True)) - {waiting, *waiting.parents()}
        for process in others:
            process.suspend()
        waiting.kill()
        time.sleep(2)
        for process in others:
            process.resume()
        (row,) = grading.result().rows
    assert passed(row) == {"what_is_down"}
