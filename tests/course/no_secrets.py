"""A pytest plugin for nbval runs: a cell fails if its output, which a learner would save, holds a secret."""

import pytest

from labkit.authoring.leaks import secrets_in


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    yield
    if found := secrets_in(item.test_outputs):
        item.raise_cell_error(f"The output holds {' and '.join(found)}.")
