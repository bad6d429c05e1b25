"""A prediction needs no other section, and comes out the same in any order and a second time."""

import re

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from labkit.course.editions import solved_edition
from labkit.notebook.session import Session
from tests.labs import LABS


def opening_and_predictions(entry):
    """The code before the first section, and for each question its section's plain cells and then its own."""
    opening = section = []
    predictions, asking = {}, None
    for cell in solved_edition(entry).cells:
        if cell.cell_type != "code":
            section = [] if re.search(r"^## (?!Setting)", cell.source, re.MULTILINE) else section
        elif asked := re.search(r'lab\.ask\("(\w+)"', cell.source):
            asking = asked[1]
            predictions[asking] = [] if section is opening else list(section)
        elif asking:
            predictions[asking].append(cell.source)
            asking = None if f'lab.reveal("{asking}"' in cell.source else asking
        elif not re.search(r"lab\.(check|outcome)\(", cell.source):
            section.append(cell.source)
    return opening, predictions


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setattr("labkit.notebook.session.prepare_kernel", lambda: None)
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}))
    yield shell
    shell.restore_sys_module_state()
    Session._current.close()


@pytest.mark.parametrize("entry", LABS, ids=lambda entry: entry.id)
def test_predictions_hold_in_reverse_order_and_twice(entry, shell):
    opening, predictions = opening_and_predictions(entry)
    for source in opening:
        shell.run_cell(source).raise_error()
    names = dict(shell.user_ns)
    assert len(predictions) == len(entry.lab.questions)
    for question in reversed(entry.lab.questions):
        shell.user_ns.clear()
        shell.user_ns.update(names)
        for _ in range(2):
            for source in predictions[question.id]:
                shell.run_cell(source).raise_error()
            assert names["lab"].outcome(question.id).startswith("Predicted and observed"), question.id
