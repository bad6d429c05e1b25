"""`labkit up` in front of a user's own agent, and `labkit export`."""

import json
import os
import ssl
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import yaml

from labkit.cli.up import services_and_own_ports
from labkit.wire import a2a
from stack.launcher import COURSE_PORTS, SERVICES, Stack, is_open
from stack.launcher.own_servers import ports_of_other_programs
from stack.profiles import profile_path
from tests.labkit.probe.others import running
from tests.labs import labkit
from tests.real import BINARY, needs_agentgateway, stand_in
from tests.stack.gateway.backend import Backend
from tests.stack.gateway.bench import bearer, document, eventually

pytestmark = pytest.mark.slow

ASK = a2a.send("What is the status of inventory?")


@contextmanager
def up(*arguments):
    command = [sys.executable, "-m", "labkit", "up", "--json", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()


def trusting(ca):
    return httpx.Client(verify=ssl.create_default_context(cafile=ca), timeout=60)


@pytest.mark.parametrize("path", ["", "/agents/orders"])
def test_an_own_agent_is_published_with_tokens_and_ours_is_left_out(path):
    with Backend() as agent:
        own = f"http://{agent.host}{path}"
        agent.always({"supportedInterfaces": [{"url": f"{own}/rpc"}]})
        with up("--free-ports", "--profile", "secured", "--agent", own + a2a.CARD_PATH) as line:
            assert (set(line["pids"]), line["urls"]["agent"]) == ({"gateway", "web"}, own)
            agent.seen.clear()  # The command has looked for the card.
            token = bearer(labkit("token", "ops-admin", "--state", line["state"]).stdout.strip())
            with trusting(line["ca"]) as http:
                gateway = line["urls"]["gateway_a2a"]
                (interface,) = http.get(gateway + a2a.CARD_PATH, headers=token).json()["supportedInterfaces"]
                assert interface["url"].startswith(gateway)
                assert http.post(interface["url"], json=ASK).status_code == 401
                assert http.post(interface["url"], json=ASK, headers=token).status_code == 200
    assert [one.path for one in agent.seen] == [path + a2a.CARD_PATH, f"{path}/rpc"]
    assert agent.seen[1].headers["x-verified-subject"] == "ops-admin"


def test_a_backend_at_a_port_of_the_course_stays_the_users_own(monkeypatch):
    with Backend() as theirs:
        # Other tests use port 8080, so for this one the course gives the agent another.
        monkeypatch.setitem(COURSE_PORTS, "agent", theirs.server_port)
        monkeypatch.setitem(SERVICES["agent"].ports, "agent", theirs.server_port)
        services, own_ports = services_and_own_ports("", "tools,model,web", None, Path("gateway.yaml"))
        with Stack(
            services, config=document({"backends": [{"host": theirs.host}]}), own_ports=own_ports
        ) as stack:
            assert (list(stack.pids), httpx.get(stack.urls["gateway_a2a"]).text) == (["gateway"], "ok")
        for extras, config in (("agent", Path("gateway.yaml")), ("", None)):
            services, own_ports = services_and_own_ports(extras, "", None, config)
            assert "agent" in services and theirs.server_port not in own_ports


def test_another_lab_is_not_taken_for_the_users_server():
    with Stack(["model"], free_ports=False) as stack:
        assert stack.ports.actual[COURSE_PORTS["model"]] not in ports_of_other_programs()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["up", "--agent", "localhost:9999"], "not an http or https URL"),
        (["up", "--agent", "http://me:secret@localhost:9999"], "no password"),
        (["up", "--gateway", "", "--agent", "https://localhost:9999"], "add --gateway"),
        (["up", "--without", "agnt"], "no service 'agnt'"),
        (["smoke", "--gateway", "missing"], "no such program"),
        (["export", "out", "--lab", "3.6"], "has no gateway"),
        (["export", "out", "--lab", "5.5", "--profile", "open"], "only one"),
        (["export", "out", "--config", "config.yaml"], "$UNSET is not set"),
        (["export", ".", "--config", "config.yaml"], "would replace"),
        (["export", "."], "`keys` of its own"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(arguments, cause, tmp_path):
    (tmp_path / "config.yaml").write_text("a: $UNSET")
    (tmp_path / "keys").mkdir()
    result = labkit(*arguments, cwd=tmp_path)
    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["config.yaml", "keys"]


def test_doctor_finds_an_installed_binary_and_warns_of_another_version(tmp_path):
    stand_in(tmp_path, "echo 1.5.0")
    found = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "LABKIT_GATEWAY": ""}
    result = labkit("doctor", env=os.environ | found)
    assert f"agentgateway: v1.5.0 at {tmp_path}" in result.stdout
    assert (result.returncode, "warning The labs describe agentgateway v1.4.1" in result.stdout) == (0, True)


def test_an_export_holds_no_secret_or_path_and_a_second_keeps_the_keys_and_edits(tmp_path):
    assert labkit("export", tmp_path).returncode == 0
    config, key = (tmp_path / "config.yaml").read_text(), (tmp_path / "keys" / "api-key").read_text()
    assert key not in config and str(tmp_path) not in config
    routes = yaml.safe_load(config)["routes"]
    assert [route["name"] for route in routes] == ["a2a", "mcp", "llm"]
    (tmp_path / "config.yaml").write_text("# mine")
    assert "a copy is in" in labkit("export", tmp_path, "--config", profile_path("secured")).stdout
    assert (tmp_path / "config.yaml").read_text() == config


@needs_agentgateway
def test_an_export_runs_as_its_readme_says(tmp_path):
    labkit("export", tmp_path)
    readme = (tmp_path / "README.md").read_text()
    assert "agentgateway -f config.yaml" in readme and "up --without gateway --profile secured" in readme
    token = bearer(labkit("token", "ops-admin", "--state", ".", cwd=tmp_path).stdout.strip())
    api_key = bearer((tmp_path / "keys" / "api-key").read_text())
    chat = {"model": "any", "messages": [{"role": "user", "content": "Hello"}]}
    with (
        subprocess.Popen([BINARY, "-f", "config.yaml"], cwd=tmp_path, stdout=subprocess.DEVNULL) as gateway,
        trusting(tmp_path / "keys" / "ca.pem") as http,
    ):
        try:
            eventually(lambda: is_open("localhost", 4000))
            with up("--without", "gateway", "--profile", "secured"):
                agent, model = "https://localhost:3001", "https://localhost:4000/v1/chat/completions"
                assert "degraded" in a2a.answer(a2a.task(http.post(agent, json=ASK, headers=token)))
                assert http.post(model, json=chat, headers=api_key).status_code == 200
                assert [
                    http.post(url, json=chat, headers=bearer("x")).status_code for url in (agent, model)
                ] == [401] * 2
        finally:
            gateway.kill()


def test_up_lists_only_real_listeners_and_speaks_of_a_missing_card_and_of_each_edit(tmp_path):
    config = tmp_path / "gateway.yaml"
    config.write_text(document(gateways={"default": {"port": 3001}, "other": {"port": 9100}}))
    with Backend() as agent:
        agent.always(b"", 404)
        command = [sys.executable, "-m", "labkit", "up", "--free-ports", "--config", config]
        command += ["--agent", f"http://{agent.host}/rpc"]
        with running(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
            printed = "".join(iter(process.stdout.readline, "Ready. Ctrl-C stops it.\n"))
            assert "has no card" in printed and "port 9100" in printed and "gateway_mcp" not in printed
            config.write_text("gatways: {}")
            assert "NOT loaded" in process.stdout.readline() and "gatways" in process.stdout.readline()
            config.write_text(document())
            assert process.stdout.readline().startswith("Loaded")
