"""Runs docs/your-agent.md as it is written, apart from its ports."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest

from labkit.probe import probe
from stack.launcher import Stack, is_open
from tests.labkit.probe.others import js_agent, python_agent, running
from tests.real import BINARY
from tests.stack.gateway.bench import eventually

pytestmark = pytest.mark.slow

PAGE = (Path(__file__).parents[1] / "docs" / "your-agent.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize("agent", [partial(python_agent, ["1.0"]), js_agent], ids=["Python", "JavaScript"])
def test_the_commands_govern_probe_and_evaluate_an_agent(agent, tmp_path):
    shell = {"cwd": tmp_path, "text": True, "stdout": subprocess.PIPE}
    shell["env"] = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with agent() as address:
        up, *steps, real = (block.replace("http://localhost:9999", address) for block in blocks("sh"))
        with running(["sh", "-c", f"exec {up}"], **shell) as stack:
            printed = dict(
                line.split(None, 1) for line in iter(stack.stdout.readline, "Ready. Ctrl-C stops it.\n")
            )
            script = "".join(steps).replace("https://127.0.0.1:3001", printed["gateway_a2a"].strip())
            result = subprocess.run(["sh", "-ec", script], **shell)
            stack.terminate()
            stack.wait()
        assert result.returncode == 0, result.stdout
        assert '"jwt.sub":"ops-admin"' in result.stdout
        suite = ElementTree.parse(tmp_path / "eval.xml")
        assert len(suite.findall(".//testcase")) == 3 and not suite.findall(".//failure")
        if BINARY:
            with running(["sh", "-c", real.replace("agentgateway", f"exec {BINARY}")], **shell):
                eventually(lambda: is_open("localhost", 3001))
                again = "".join(steps[:2]).replace("lab-state", "my-gateway").replace("tail", "#")
                assert subprocess.run(["sh", "-ec", again], **shell).returncode == 0


def test_two_agents_are_published_under_their_prefixes():
    with ExitStack() as running_agents:
        (config,) = blocks("yaml")
        for port, versions in ((9999, ["1.0"]), (9998, ["1.0", "0.3"])):
            address = running_agents.enter_context(python_agent(versions))
            config = config.replace(f"localhost:{port}", address.removeprefix("http://"))
        with Stack(["gateway"], config=config) as stack:
            assert probe(stack.urls["gateway_a2a"] + "/orders").ok
            both_versions = probe(stack.urls["gateway_a2a"] + "/billing")
            assert "card-bypass" in [finding.id for finding in both_versions.findings]
            assert len({line["endpoint"] for line in stack.access_log() if "endpoint" in line}) == 2
