import pytest

from tests.labkit.probe.puppet import serving


@pytest.fixture
def agent():
    with serving() as puppet:
        yield puppet


@pytest.fixture
def elsewhere():
    """Another origin, which must never hear from the probe."""
    with serving() as puppet:
        yield puppet
        assert puppet.requests == []
