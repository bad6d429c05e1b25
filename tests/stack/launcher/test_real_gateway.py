import os
import signal
import subprocess
import sys

import httpx
import psutil
import pytest

from stack.launcher import Binary, ConfigError, Stack, StackError, real_time
from tests.real import needs_agentgateway, stand_in
from tests.stack.gateway.bench import JWT, bucket, document, eventually

MINUTE = bucket(2, fillInterval="60s")
ANSWER = {"directResponse": {"status": 200, "body": "hello"}}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo Python 3.11", "is not agentgateway"),
        ("exit 1", "is not agentgateway"),
        (None, "no such program"),
    ],
)
def test_a_program_that_is_not_agentgateway_is_refused(tmp_path, script, cause):
    with pytest.raises(StackError, match=cause):
        Stack(["gateway"], gateway=stand_in(tmp_path, script) if script else tmp_path / "missing")


def test_a_download_that_may_not_be_run_says_so(tmp_path):
    stand_in(tmp_path, "").chmod(0o644)
    with pytest.raises(StackError, match=r"chmod \+x"):
        Binary.find(tmp_path / "agentgateway")


@pytest.mark.parametrize(
    ("then", "kind", "cause"),
    [("echo 'Error: no room'; exit 1", ConfigError, "no room"), ("exit 9", StackError, "status 9")],
)
def test_a_binary_that_ends_at_once_gives_its_cause(tmp_path, then, kind, cause):
    with pytest.raises(kind, match=cause):
        Stack(["gateway"], gateway=stand_in(tmp_path, f'[ "$1" = -V ] && echo 1.4.1 && exit; {then}'))


@pytest.mark.parametrize(
    ("policies", "frozen", "steps", "done"),
    [
        ({}, False, [30], []),
        ({"localRateLimit": [MINUTE]}, False, [30], [30]),
        ({"localRateLimit": [MINUTE]}, False, [60], ["reload"]),
        ({"localRateLimit": [MINUTE | {"tokensPerFill": 1}]}, False, [60, 120], [60, "reload"]),
        ({"localRateLimit": [MINUTE | {"tokensPerFill": 0}]}, False, [600], [600]),
        ({"localRateLimit": [MINUTE], "jwtAuth": JWT}, False, [60], [60]),
        ({"localRateLimit": [MINUTE]}, True, [59.999, 0.001], [0, 60]),
        ({"localRateLimit": [bucket(2, fillInterval="59s")]}, True, [30, 29.999], [0, 59]),
    ],
)
def test_time_passes_by_a_reload_only_where_a_wait_would_do_no_more(
    policies, frozen, steps, done, monkeypatch
):
    did = []
    monkeypatch.setattr(real_time, "_wait", did.append)
    monkeypatch.setattr(real_time.time, "monotonic", lambda: 0)
    clock = real_time.RealTime({"routes": [{"policies": policies}]})
    for seconds in steps:
        clock.advance(seconds, frozen, lambda: did.append("reload"))
    assert did == done


def test_a_wait_of_a_day_is_refused():
    with pytest.raises(StackError, match="too long to wait"):
        real_time.RealTime({"jwtAuth": JWT}).advance(86_400, False, print)


@needs_agentgateway
def test_it_runs_keys_that_the_bundled_gateway_lacks_and_its_buckets_refill_in_real_time():
    config = document({"policies": ANSWER | {"localRateLimit": [bucket(1, fillInterval="4s")]}})
    with Stack(["gateway"], config=config, frozen_clock=True) as stack:
        statuses = []
        for seconds in (0, 3.999, 0.001, 0):
            stack.advance_clock(seconds)
            statuses.append(httpx.get(stack.urls["gateway_a2a"]).status_code)
        assert statuses == [200, 429, 200, 429] == [line["http.status"] for line in stack.access_log()]
        assert psutil.Process(stack.pids["gateway"]).cmdline()[0] == stack.binary.path


@needs_agentgateway
def test_its_death_is_reported_and_a_kill_frees_its_ports():
    with Stack(["gateway"], config=document({"policies": ANSWER})) as stack:
        os.kill(pid := stack.pids["gateway"], signal.SIGKILL)
        assert stack.reap(wait_s=30)[0].startswith(f"The gateway (pid {pid}) was killed by SIGKILL.")
        for end in (stack.kill, stack.stop) * 3:
            stack.start("gateway")
            assert httpx.get(stack.urls["gateway_a2a"]).text == "hello"
            end("gateway")
            with pytest.raises(httpx.ConnectError):
                httpx.get(stack.urls["gateway_a2a"])


@needs_agentgateway
def test_it_outlives_an_interrupt_and_ends_with_its_launcher():
    script = (
        "import signal, sys; from stack.launcher import Stack; stack = Stack(['gateway'])\n"
        "signal.signal(signal.SIGINT, signal.SIG_IGN); print(stack.pids['gateway'], flush=True); input()\n"
        "stack.refill_buckets(); print(stack.pids['gateway'], flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as launcher:
        pid = int(launcher.stdout.readline())
        os.killpg(launcher.pid, signal.SIGINT)
        print(file=launcher.stdin, flush=True)
        assert int(launcher.stdout.readline()) == pid
        launcher.kill()
    eventually(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE)


@needs_agentgateway
def test_a_config_that_crashes_its_reload_is_refused_and_the_next_one_loads():
    with Stack(["gateway"], config=document({"policies": ANSWER})) as stack:
        with pytest.raises(ConfigError, match="crashed"):
            stack.load_config(document({"policies": {"timeout": {"requestTimeout": "5µs"}}}))
        assert httpx.get(stack.urls["gateway_a2a"]).text == "hello"
        assert psutil.pid_exists(stack.pids["gateway"])
        stack.load_config(document())
        assert httpx.get(stack.urls["gateway_a2a"]).status_code == 404
