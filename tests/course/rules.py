"""Holds the bundled labs to the rules in `labkit.authoring`, and to its advice too."""

import pytest

from tests.labs import LABS


def _each(parametrize_exercises, quick):
    """The labs that are not `quick` are marked as slow."""

    def case(entry, *exercise):
        name = "-".join([entry.id, *(one.id for one in exercise)])
        return pytest.param(entry, *exercise, id=name, marks=[] if entry.id in quick else pytest.mark.slow)

    if not parametrize_exercises:
        return pytest.mark.parametrize("entry", [case(entry) for entry in LABS])
    cases = [case(entry, exercise) for entry in LABS for exercise in entry.lab.exercises]
    return pytest.mark.parametrize(("entry", "exercise"), cases)


each_lab, each_exercise = (_each(kind, {entry.id for entry in LABS}) for kind in (False, True))
# For rules that start many stacks. Plain `pytest` applies them to the first lab.
each_lab_slowly, each_exercise_slowly = (_each(kind, {"0.2"}) for kind in (False, True))


def assert_none(problems):
    found = list(problems)
    assert not found, "\n".join(found)
