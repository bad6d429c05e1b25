import os
import signal
import stat
import subprocess
import sys
import textwrap
from pathlib import Path

import httpx
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.wire import a2a
from labkit.wire.client import client_for
from stack.launcher import COURSE_PORTS, SERVICES, Stack, reservations
from stack.launcher.catalog import Service
from stack.launcher.port_map import Ports
from stack.support.errors import StackError
from stack.support.ports import bind
from tests.browser import until
from tests.labs import gone
from tests.stack.gateway.bench import bundled_only


@pytest.fixture(scope="module")
def stack():
    with Stack() as running:
        yield running


def ask(stack, at="gateway_a2a"):
    with client_for(stack) as http:
        return a2a.task(http.post(stack.urls[at], json=a2a.send("What is the status of inventory?")))


def test_two_stacks_run_at_once_and_share_nothing(stack):
    lines = len(stack.access_log())
    with Stack() as other:
        assert not set(other.urls.values()) & set(stack.urls.values())
        assert a2a.state(ask(other)) == "completed"
        assert {line["protocol"] for line in other.access_log()} == {"a2a", "mcp", "llm"}
    assert len(stack.access_log()) == lines
    assert not other.state.exists()


@bundled_only
def test_every_listener_is_on_loopback(stack):
    listening = [
        connection.laddr
        for pid in stack.pids.values()
        for connection in psutil.Process(pid).net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert {address.ip for address in listening} == {"127.0.0.1"}
    assert {address.port for address in listening} == {httpx.URL(url).port for url in stack.urls.values()}


def test_a_bare_agent_goes_around_the_gateway():
    with Stack(["gateway", "agent", "tools", "model"], bare=True) as bare:
        assert a2a.state(ask(bare, at="agent")) == "completed"
        assert bare.access_log() == []


def test_every_caller_of_a_secured_gateway_uses_its_tls():
    services = ["specialist", "agent", "gateway", "tools", "model"]
    hop = {"AGENT_SPECIALIST_URL": "http://localhost:8081"}
    with Stack(services, profile="secured", settings=hop) as secured, client_for(secured) as http:
        http.headers["Authorization"] = f"Bearer {secured.token('ops-admin')}"
        question = a2a.send("Ask the specialist about inventory")
        assert a2a.state(a2a.task(http.post(secured.urls["gateway_a2a"], json=question))) == "completed"
        assert [call["name"] for call in secured.call("tools", "calls")] == ["search_service_logs"]


def test_a_killed_service_refuses_connections_and_returns_on_the_same_port(stack):
    urls, others = stack.urls, {name: pid for name, pid in stack.pids.items() if name != "agent"}
    stack.kill("agent")
    with pytest.raises(httpx.ConnectError):
        ask(stack, at="agent")
    stack.start("agent")
    assert a2a.state(ask(stack)) == "completed"
    assert stack.urls == urls
    assert others.items() <= stack.pids.items()


def test_reset_undoes_settings_scripts_configs_and_kills(stack):
    stack.restart("agent", AGENT_A2A_MAX_LLM_CALLS=1)
    assert a2a.state(ask(stack)) == "failed"
    stack.call("model", "script", behaviour="error")
    stack.load_config("gateways: {default: {port: 3001}}\nroutes: []")
    stack.kill("tools")
    stack.start("door")
    stack.reset()
    assert set(stack.pids) == set(stack.services)
    assert a2a.state(ask(stack)) == "completed"


def test_one_entry_in_the_catalog_adds_a_service(monkeypatch):
    entry = Service(
        "tests.stack.launcher.example_service",
        {"example": 8099},
        calls_gateway=True,
        credentials=lambda credentials: {"KEY": credentials.api_key},
        addresses=("PEER",),
    )
    monkeypatch.setitem(SERVICES, "example", entry)
    monkeypatch.setitem(COURSE_PORTS, "example", 8099)  # The catalog derives this when it is imported.
    with Stack(["example", "gateway"], profile="secured", settings={"PEER": "http://127.0.0.1:8099"}) as own:
        settings = own.call("example", "settings")
        assert settings["AGENT_MCP_URL"].startswith("https://")
        assert (settings["KEY"], settings["PEER"]) == (own.credentials.api_key, own.urls["example"])
        own.reset()
        assert own.call("example", "settings") == {}


def test_spans_come_from_every_service_in_order(stack):
    ask(stack)
    trace_id = stack.access_log()[-1]["trace.id"]
    spans = stack.spans(trace_id)
    assert {span["trace_id"] for span in spans} == {trace_id}
    assert {span["service"] for span in spans} >= {"gateway", "agent"}
    assert spans == sorted(spans, key=lambda span: span["start_ns"]) and spans[0]["duration_ms"] > 0


def test_a_death_is_reported_once_with_its_cause(stack):
    pid = stack.pids["tools"]
    os.kill(pid, signal.SIGKILL)
    assert stack.reap(wait_s=60) == [f"The tools (pid {pid}) was killed by SIGKILL."]
    assert stack.reap() == []
    stack.reset()


def test_a_service_that_cannot_start_says_why(stack):
    with pytest.raises(StackError, match=r"(?s)The agent did not start.*AGENT_MAX_RETRIES"):
        stack.restart("agent", AGENT_MAX_RETRIES="many")
    stack.reset()
    assert a2a.state(ask(stack)) == "completed"


def test_a_bad_config_names_the_key_and_leaves_no_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(StackError, match="rotues"):
        Stack(["gateway", "web"], config="gateways: {default: {port: 3001}}\nrotues: []")
    assert list(tmp_path.iterdir()) == []


def test_a_busy_port_moves_the_stack_and_is_named(monkeypatch):
    with bind(0) as busy:
        port = busy.getsockname()[1]
        monkeypatch.setattr(reservations, "_TOGETHER", [port])
        with Stack(["web"], free_ports=False) as moved:
            assert moved.busy_port == port
            assert moved.urls["web"] != "http://localhost:8001"
        with pytest.raises(StackError, match=f"Cannot listen on port {port}: Address already in use"):
            bind(port)


def test_a_state_folder_has_one_owner_and_private_keys(tmp_path):
    with Stack(["web"], state=tmp_path) as first, pytest.raises(StackError, match="Another stack"):
        Stack(["web"], state=tmp_path)
    key = first.credentials.api_key
    with Stack(["web"], state=tmp_path) as again:
        assert again.credentials.api_key == key
    keys = [tmp_path / "keys", *(tmp_path / "keys").iterdir()]
    assert not any(path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) for path in keys)
    (tmp_path / "state-version").write_text("2")
    with pytest.raises(StackError, match="state format 2"):
        Stack(["web"], state=tmp_path)


@pytest.mark.parametrize("method", ["forkserver", "spawn"])
def test_nothing_outlives_a_launcher_killed_with_sigkill(method, tmp_path):
    script = tmp_path / "without_a_main_guard.py"
    script.write_text(
        textwrap.dedent("""
            from stack.launcher import Stack
            stack = Stack(["gateway", "model"])
            print(stack.state, flush=True)
            input()
        """)
    )
    environment = os.environ | {"LABKIT_START_METHOD": method}
    with subprocess.Popen(
        [sys.executable, script], stdin=-1, stdout=-1, env=environment, text=True
    ) as launcher:
        state = launcher.stdout.readline().strip()
        family = psutil.Process(launcher.pid).children(recursive=True)
        assert len(family) >= 3
        launcher.kill()
        until(lambda: all(map(gone, family)))
    assert state and not Path(state).exists()


@given(
    st.sampled_from(["localhost", "127.0.0.1"]), st.integers(1, 65535), st.sampled_from(["", "/", "/mcp?x=1"])
)
def test_only_mapped_loopback_ports_are_rewritten(host, port, rest):
    ports = Ports(free=True, actual={8080: 40001, port: 40002} if port % 2 else {8080: 40001})
    assert (
        ports.rewrite(f"http://{host}:{port}{rest}") == f"http://{host}:{ports.actual.get(port, port)}{rest}"
    )
    for foreign in (f"http://example.test:{port}", f"http://not{host}:{port}", f"http://a.{host}:{port}"):
        assert ports.rewrite(foreign) == foreign
