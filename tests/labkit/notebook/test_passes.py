import json

import pytest

from labkit.notebook.ledger import Ledger
from labkit.notebook.passes import Passes


@pytest.fixture
def ledger(tmp_path):
    return Ledger(tmp_path, "0.2")


def test_a_pass_outlasts_a_what_if_and_a_restart_but_not_its_own_cell(ledger):
    Passes(ledger, saving=True).note_check("limit", "answer", passed=True)
    restarted = Passes(ledger, saving=True)
    restarted.note_check("limit", "what-if", passed=False)
    assert ledger.read().passed == ["limit"]
    restarted.forget(["answer"])
    assert ledger.read().passed == []


def test_without_cell_ids_each_kernel_starts_afresh(ledger):
    first = Passes(ledger, saving=True)
    for passed in (True, False):
        first.note_check("limit", None, passed)
    assert ledger.read().passed == ["limit"]
    Passes(ledger, saving=True).note_check("limit", None, passed=False)
    assert ledger.read().passed == []


def test_a_pass_in_a_ledger_that_names_no_cell_stands_until_the_next_check(ledger):
    ledger.path.parent.mkdir(parents=True)
    ledger.path.write_text(json.dumps({"version": 1, "lab": "0.2", "passed": ["limit"]}))
    passes = Passes(ledger, saving=True)
    passes.keep_only(["answer"])
    assert list(passes.places) == ["limit"]
    passes.note_check("limit", "answer", passed=False)
    assert ledger.read().passed == []


def test_a_run_that_does_not_save_leaves_no_ledger(ledger):
    passes = Passes(ledger, saving=False)
    passes.note_check("limit", "answer", passed=True)
    assert (list(passes.places), ledger.path.exists()) == (["limit"], False)
