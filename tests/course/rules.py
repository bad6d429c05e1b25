"""Holds the bundled labs to the rules in `labkit.authoring`, and to its advice too."""

import pytest

from tests.labs import LABS

each_lab = pytest.mark.parametrize("entry", LABS, ids=lambda entry: entry.id)
each_exercise = pytest.mark.parametrize(
    ("entry", "exercise"),
    [pytest.param(entry, one, id=f"{entry.id}-{one.id}") for entry in LABS for one in entry.lab.exercises],
)


def assert_none(problems):
    found = list(problems)
    assert not found, "\n".join(found)
