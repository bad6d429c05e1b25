"""The two versions of the agent, and the stubs that stand for them in a check."""

import json

import httpx

from labkit.course import Trial
from labkit.course.stub_server import CALL_ID, StubResponse, StubServer, stub_server
from labkit.wire.a2a import Json
from stack.launcher import Stack

ADDRESSES = {"stable": "localhost:8080", "candidate": "localhost:8083"}


def route_config(*routes: Json) -> str:
    return json.dumps({"gateways": {"default": {"port": 3001}}, "routes": routes})


STABLE_ONLY = route_config({"policies": {"a2a": {}}, "backends": [{"host": ADDRESSES["stable"]}]})


def task_reply(state: str, answer: str = "") -> StubResponse:
    artifacts = [{"artifactId": "answer", "parts": [{"kind": "text", "text": answer}]}] if answer else []
    task = {"kind": "task", "id": "t", "contextId": "c", "status": {"state": state}, "artifacts": artifacts}
    return StubResponse(json.dumps({"jsonrpc": "2.0", "id": CALL_ID, "result": task}))


def start_stubs(trial: Trial, config: str) -> tuple[Stack, httpx.Client, dict[str, StubServer]]:
    """A gateway before two stubs, each of which answers with the name of its version."""
    stubs = {version: trial.cleanup.enter_context(stub_server()) for version in ADDRESSES}
    for version, stub in stubs.items():
        stub.reply = task_reply("completed", version)
    ports = {"agent": stubs["stable"].server_port, "candidate": stubs["candidate"].server_port}
    return *trial.start(["gateway"], config=config, external=ports), stubs
