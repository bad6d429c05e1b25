import pytest

from stack.launcher import MODELLED_VERSION
from tests.stack.gateway.differential.recording import Real, Recording


@pytest.fixture(scope="module")
def recording(request, running):
    rewriting, binary = request.config.getoption("--record"), running.stack.binary
    if rewriting and not (binary and binary.version == MODELLED_VERSION):
        pytest.exit(f"--record needs LABKIT_GATEWAY to name agentgateway {MODELLED_VERSION}.")
    recording = Recording(request.path.stem, rewriting)
    yield recording
    if rewriting:
        collected = [item.name for item in request.session.items if item.path == request.path]
        partial = request.config.option.keyword or any("::" in name for name in request.config.args)
        recording.save(list(recording.tests) if partial else collected)


@pytest.fixture
def real(request, recording, running, record_property):
    real = Real(recording, request.node.name, is_running=bool(running.stack.binary))
    yield real
    record_property("observations compared with agentgateway", real.compared)
