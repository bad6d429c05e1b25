"""A pytest plugin for nbval runs: a cell fails if its output, which a learner would save, holds a secret."""

import json
import re

import pytest

SECRETS = {
    "a token": re.compile(r"eyJ[\w-]+\.eyJ[\w-]+\."),
    "the API key": re.compile(r"(?<![\w-])lab-[\w-]{32}(?![\w-])"),
    "a private key": re.compile(r"PRIVATE KEY-----"),
}


def secrets_in(outputs):
    # An escaped newline would otherwise run into the word after it.
    saved = json.dumps(outputs).replace("\\n", " ")
    return [kind for kind, pattern in SECRETS.items() if pattern.search(saved)]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    yield
    if found := secrets_in(item.test_outputs):
        item.raise_cell_error(f"The output holds {' and '.join(found)}.")
