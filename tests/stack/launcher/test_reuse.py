"""Without fork, a process serves again. Nobody outside it may be able to tell."""

import httpx
import psutil
import pytest

from labkit.wire import a2a, scenes
from labkit.wire.client import client_for
from stack.launcher import Stack, StackError
from tests.browser import until
from tests.labs import gone

ONE_AN_HOUR = """
gateways: {default: {port: 3001}}
routes:
- policies: {localRateLimit: [{maxTokens: 1, tokensPerFill: 1, fillInterval: 1h}]}
  backends: [{host: 'localhost:8080'}]
"""
SERVICES = ["gateway", "agent", "tools", "model"]


@pytest.fixture(scope="module", autouse=True)
def another_stack_is_open():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LABKIT_START_METHOD", "spawn")
        with Stack([]):
            yield


def ask(stack, http):
    reply = http.post(stack.urls["gateway_a2a"], json=a2a.stream(scenes.QUESTION))
    return list(a2a.events(reply))[-1]["result"]["status"]["state"]


def test_the_next_stack_gets_the_same_processes_and_none_of_their_state():
    settings = {"AGENT_A2A_MAX_LLM_CALLS": 1}
    with Stack(SERVICES, gateway="", settings=settings) as first, client_for(first) as http:
        assert ask(first, http) == "failed"
        first.load_config(ONE_AN_HOUR)
        assert [http.get(first.urls["gateway_a2a"] + "/healthz").status_code for _ in "12"] == [200, 429]
        first.call("model", "script", behaviour="error")
        first.call("tools", "script", behaviour="stall")
        first.advance_clock(10**6)
        pids = first.pids
    for process in map(psutil.Process, pids.values()):
        assert (process.open_files(), process.net_connections()) == ([], [])
    with pytest.raises(StackError, match="closed"):
        first.call("model", "script", behaviour="error")
    with Stack(SERVICES, gateway="") as second, client_for(second) as http:
        assert second.pids == pids
        assert second.call("model", "calls") == second.call("tools", "calls") == second.access_log() == []
        assert "agentgateway_requests_total{" not in http.get(second.urls["metrics"] + "/metrics").text
        assert ask(second, http) == "completed"
        chat = {"model": "any", "messages": [{"role": "user", "content": "Hello"}]}
        created = http.post(second.urls["model"] + "/v1/chat/completions", json=chat).json()["created"]
        assert created <= second.clock.now()


def test_a_restart_keeps_an_idle_process_and_kills_a_busy_one():
    with Stack(SERVICES, gateway="") as stack, client_for(stack) as http:
        agent = psutil.Process(stack.pids["agent"])
        stack.restart("agent", AGENT_A2A_STREAMING=True)
        assert stack.pids["agent"] == agent.pid
        task_id = scenes.start_a_slow_task(stack, http)
        stack.restart("agent")
        assert not agent.is_running()
        found = a2a.task(http.post(stack.urls["agent"], json=a2a.rpc("tasks/get", id=task_id)))
        assert a2a.state(found) == "failed"


def test_a_kill_ends_even_an_idle_process():
    with Stack(["model"]) as stack:
        model = psutil.Process(stack.pids["model"])
        stack.kill("model")
        assert not model.is_running()
        with pytest.raises(httpx.ConnectError):
            httpx.get(stack.urls["model"], trust_env=False)


def test_a_spare_that_died_is_passed_over():
    with Stack(["model"]) as first:
        spare = psutil.Process(first.pids["model"])
    spare.kill()
    until(lambda: gone(spare) and spare.num_threads() == 1)
    with Stack(["model"]) as second:
        assert second.call("model", "calls") == []
