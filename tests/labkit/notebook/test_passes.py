import json
import os

import pytest

from labkit.notebook.ledger import Ledger
from labkit.notebook.passes import Passes, earned_in, passed_in


@pytest.fixture
def ledger(tmp_path):
    return Ledger(tmp_path, "0.2")


def test_a_pass_outlasts_a_what_if_and_a_restart_but_not_its_own_cell(ledger):
    Passes(ledger, None, saving=True).note_check("limit", "answer", passed=True)
    restarted = Passes(ledger, None, saving=True)
    restarted.note_check("limit", "what-if", passed=False)
    assert ledger.read().passed == ["limit"]
    restarted.forget(["answer"])
    assert ledger.read().passed == []


def test_without_cell_ids_each_kernel_starts_afresh(ledger):
    first = Passes(ledger, None, saving=True)
    for passed in (True, False):
        first.note_check("limit", None, passed)
    assert ledger.read().passed == ["limit"]
    Passes(ledger, None, saving=True).note_check("limit", None, passed=False)
    assert ledger.read().passed == []


def test_a_pass_in_a_ledger_that_names_no_cell_stands_until_the_next_check(ledger):
    ledger.path.parent.mkdir(parents=True)
    ledger.path.write_text(json.dumps({"version": 1, "lab": "0.2", "passed": ["limit"]}))
    passes = Passes(ledger, None, saving=True)
    assert list(passes.cells) == ["limit"]
    passes.note_check("limit", "answer", passed=False)
    assert ledger.read().passed == []


def test_a_run_that_does_not_save_leaves_no_ledger(ledger):
    passes = Passes(ledger, None, saving=False)
    passes.note_check("limit", "answer", passed=True)
    assert (list(passes.cells), ledger.path.exists()) == (["limit"], False)


def save(path, **kinds):
    path.write_text(json.dumps({"cells": [{"id": name, "cell_type": kind} for name, kind in kinds.items()]}))
    return path


def test_a_scratch_copy_neither_shows_nor_ends_a_pass(ledger, tmp_path):
    lab, copy = (save(tmp_path / name, answer="code") for name in ("lab.ipynb", "copy.ipynb"))
    Passes(ledger, lab, saving=True).note_check("limit", "answer", passed=True)
    in_the_copy = Passes(ledger, copy, saving=True)
    in_the_copy.forget(["answer"])
    assert (in_the_copy.cells, passed_in(tmp_path, ledger)) == ({}, {"limit"})
    renamed = Passes(ledger, lab.rename(tmp_path / "renamed.ipynb"), saving=True)
    renamed.forget(["answer"])
    assert passed_in(tmp_path, ledger) == set()


@pytest.mark.parametrize(
    ("kinds", "saved_later", "stands"),
    [
        ({"answer": "code"}, True, True),
        ({"answer": "raw"}, False, False),
        ({}, True, False),
        ({}, False, True),
    ],
)
def test_the_start_page_follows_the_saved_notebook(ledger, tmp_path, kinds, saved_later, stands):
    lab = save(tmp_path / "lab.ipynb", **kinds)
    Passes(ledger, lab, saving=True).note_check("limit", "answer", passed=True)
    os.utime(lab, (0, ledger.path.stat().st_mtime + (5 if saved_later else -5)))
    assert passed_in(tmp_path, ledger) == ({"limit"} if stands else set())


def test_the_best_share_counts_until_its_cell_goes_and_is_not_a_pass(ledger, tmp_path):
    passes = Passes(ledger, None, saving=True)
    for cell, share in (("answer", 0.6), ("answer", 0.2), ("what-if", 0.4)):
        passes.note_check("limit", cell, passed=False, share=share)
    passes.note_variable("limit", passed=False, share=0.2)
    assert (earned_in(tmp_path, ledger), passed_in(tmp_path, ledger)) == ({"limit": 0.6}, set())
    restarted = Passes(ledger, None, saving=True)
    restarted.note_check("limit", "solved", passed=True)
    assert (restarted.earned, ledger.read().passed) == ({"limit": 1}, ["limit"])
    for gone, left in (("solved", 0.6), ("answer", 0.4), ("what-if", 0.2)):
        restarted.forget([gone])
        assert (restarted.earned, ledger.read().passed) == ({"limit": left}, [])
    restarted.forget_exercise("limit")
    assert ledger.read().shares == {}
