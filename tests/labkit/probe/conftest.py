import pytest

from tests.labkit.probe.fake_agent import serving


@pytest.fixture
def agent():
    with serving() as fake_agent:
        yield fake_agent


@pytest.fixture
def elsewhere():
    """Another origin, which must never hear from the probe."""
    with serving() as fake_agent:
        yield fake_agent
        assert fake_agent.requests == []
