from collections import Counter

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def anyio_backend():
    return "asyncio"


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="every near miss, 20 seeds, and more notebooks")
    parser.addoption("--record", action="store_true", help="save what the real agentgateway does as fixtures")


def pytest_terminal_summary(terminalreporter):
    """Adds up the counts that tests recorded, such as the number of near misses."""
    totals = Counter()
    for report in terminalreporter.getreports("passed"):
        totals.update(dict(report.user_properties))
    for name, count in totals.items():
        terminalreporter.write_line(f"{name}: {count}")
