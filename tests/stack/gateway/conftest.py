import pytest

from stack.launcher import Stack
from tests.stack.gateway.backend import Backend
from tests.stack.gateway.bench import Bench, document


@pytest.fixture(scope="module")
def running(request):
    services = ["gateway", *getattr(request.module, "SERVICES", [])]
    with Backend() as backend, Stack(services, config=document()) as stack:
        bench = Bench(stack, backend)
        with bench.client:
            yield bench


@pytest.fixture
def backend(running):
    running.backend.reset()
    return running.backend


@pytest.fixture
def gateway(running, backend):
    running.stack.reset()
    yield running
    assert "internal error" not in running.output and "failed on" not in running.output


@pytest.fixture
def second_backend():
    with Backend() as backend:
        yield backend
