import compileall
from collections import Counter

import pytest
from hypothesis import settings

QUICK = "not slow"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def anyio_backend():
    return "asyncio"


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="every near miss, 20 seeds, and more notebooks")
    parser.addoption("--record", action="store_true", help="save what the real agentgateway does as fixtures")


def pytest_configure(config):
    """Plain `pytest` is for every change, so it is quick. A path, `-k`, `-m` or --thorough asks for more."""
    config.addinivalue_line("markers", "slow: left out unless a path or a selection is given")
    chose = config.option.markexpr or config.option.keyword or config.option.thorough
    if config.args_source != config.ArgsSource.ARGS and not chose:
        config.option.markexpr = QUICK
    if not hasattr(config, "workerinput"):
        # Tests start hundreds of Pythons. With PYTHONDONTWRITEBYTECODE, each would compile our code again.
        for package in ("labkit", "stack"):
            compileall.compile_dir(config.rootpath / package, quiet=2)


def pytest_terminal_summary(terminalreporter, config):
    """Adds up the counts that tests recorded, such as the number of near misses."""
    if config.option.markexpr == QUICK:
        terminalreporter.write_line("The slow tests were left out. `pytest -m slow` runs them, as CI does.")
    totals = Counter()
    for report in terminalreporter.getreports("passed"):
        totals.update(dict(report.user_properties))
    for name, count in totals.items():
        terminalreporter.write_line(f"{name}: {count}")
