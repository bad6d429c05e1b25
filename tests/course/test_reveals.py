"""A reveal needs no other section, reads only captured evidence, and says what that evidence shows."""

import ast
import symtable

import pytest

from labkit.course.editions import learner_edition
from tests.course.answer_key import listed
from tests.course.sections import opened, opening_and_predictions
from tests.labs import LABS

each_lab = pytest.mark.parametrize("entry", LABS, ids=lambda entry: entry.id)


def evidence_of(reveal):
    (statement,) = ast.parse(reveal).body
    return [ast.unparse(argument) for argument in statement.value.args[1:]]


def read(question, reveal, variables):
    """Not through `lab.reveal`, which would show evidence that it cannot read as it is, and go on."""
    evidence = [variables[name] for name in evidence_of(reveal)]
    question.show(*evidence)
    return question.describe(question.truth(*evidence))


@each_lab
def test_a_reveal_is_handed_variables_that_only_one_cell_sets(entry):
    """Otherwise, cells that run out of order would hand it the evidence of another request."""
    cells = [cell.source for cell in learner_edition(entry).cells if cell.cell_type == "code"]
    tables = [symtable.symtable(source, "cell", "exec") for source in cells]
    assigned = [
        symbol.get_name() for table in tables for symbol in table.get_symbols() if symbol.is_assigned()
    ]
    evidence = {name for source in cells if "lab.reveal(" in source for name in evidence_of(source)}
    assert evidence.isdisjoint({"lab", "stack", "http", "urls"})
    assert sorted(name for name in evidence if assigned.count(name) != 1) == []


@each_lab
def test_predictions_hold_in_reverse_order_twice_and_once_the_stack_is_gone(entry, tmp_path, monkeypatch):
    opening, predictions = opening_and_predictions(entry)
    assert len(predictions) == len(entry.lab.questions)
    captured = {}
    with opened(opening, tmp_path, monkeypatch) as run:
        for question in reversed(entry.lab.questions):
            holds = f"assert lab.outcome({question.id!r}).startswith('Predicted and'), {question.id!r}"
            variables = run([*predictions[question.id], holds] * 2)
            captured[question.id] = dict(variables), read(question, predictions[question.id][-1], variables)
    for question in entry.lab.questions:
        variables, observed = captured[question.id]
        assert read(question, predictions[question.id][-1], variables) == observed


@each_lab
def test_each_reveal_follows_changed_evidence(entry, tmp_path, monkeypatch):
    opening, predictions = opening_and_predictions(entry)
    questions = [question for question in entry.lab.questions if evidence_of(predictions[question.id][-1])]
    problems = []
    with opened(opening, tmp_path, monkeypatch) as run:
        for question in questions:
            changes = listed(entry, "changed", question.id)
            problems += [] if changes else [f"{question.id} has no changed request"]
            for change in changes:
                cells = predictions[question.id]
                for old, new in change["edit"].items():
                    assert any(old in source for source in cells), (question.id, old)
                    cells = [source.replace(old, new) for source in cells]
                variables = run(cells)
                observed = read(question, cells[-1], variables)
                if str(change["observed"]) not in observed:
                    problems.append(f"{question.id}, with {change['edit']}, observed: {observed}")
                elif variables["lab"].outcome(question.id).startswith("Predicted and observed"):
                    problems.append(f"{question.id}, with {change['edit']}, has the same outcome as before")
    assert not problems, "\n".join(problems)
