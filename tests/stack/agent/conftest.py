import pytest

from stack.launcher import Stack
from tests.stack.agent.caller import VERIFIED, Caller


@pytest.fixture(scope="module")
def shared_stack():
    with Stack(["agent", "tools", "model"], settings=VERIFIED) as stack:
        yield stack


@pytest.fixture
def stack(shared_stack):
    yield shared_stack
    shared_stack.reset()


@pytest.fixture
def admin(stack):
    return Caller(stack.urls["agent"])


@pytest.fixture
def stalled_task(stack, admin):
    """Starts a task and returns it once its first model call is being held."""

    def start(text="what is the status of checkout?", **fields):
        count = len(stack.call("model", "calls"))
        stack.call("model", "script", behaviour="stall", times=1)
        task = admin.send(text, wait=False, **fields)
        stack.call("model", "wait_for_calls", count=count + 1)
        return task

    return start
