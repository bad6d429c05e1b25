from contextlib import closing

import pytest

from stack.launcher import Stack
from tests.stack.guard.support import Shop


@pytest.fixture(scope="module")
def shop():
    """Each test brings callers of its own, so none sees another's spend."""
    with Stack(["guard"]) as stack, closing(Shop(stack)) as running:
        yield running
