"""For tests that need the real agentgateway, which LABKIT_GATEWAY names."""

import os

import pytest

from stack.launcher import GATEWAY_VARIABLE

BINARY = os.environ.get(GATEWAY_VARIABLE)
needs_agentgateway = pytest.mark.skipif(not BINARY, reason=f"{GATEWAY_VARIABLE} names no agentgateway")


def stand_in(folder, script):
    """A shell script called agentgateway, for what happens before a gateway would start."""
    path = folder / "agentgateway"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path
