"""Interrupts at chosen moments. tests/course/test_interrupts.py has those at random ones."""

import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil
import pytest

from stack.launcher import Stack, StackError, interrupts
from stack.launcher.channel import Channel
from tests.browser import until
from tests.labs import gone

NO_ROUTES = "gateways: {default: {port: 3001}}\nroutes: []"


@pytest.fixture(autouse=True)
def sigint_raises():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@contextmanager
def interrupted_at_each_message():
    tell = Channel.tell
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Channel, "tell", lambda *sent: (tell(*sent), signal.raise_signal(signal.SIGINT)))
        yield


def test_quick_work_is_finished_before_the_interrupt_is_raised(monkeypatch):
    monkeypatch.setattr(interrupts, "GRACE_S", 600)
    with Stack(["gateway", "model"]) as stack:
        with interrupted_at_each_message():
            stack.restart("model")
        with interrupted_at_each_message():
            stack.load_config(NO_ROUTES)
        assert stack.call("model", "calls") == []
        assert stack.config == NO_ROUTES
        assert httpx.get(stack.urls["gateway_a2a"], trust_env=False).status_code == 404


def test_a_load_that_hangs_is_given_up_and_the_old_config_stays(monkeypatch):
    monkeypatch.setattr(interrupts, "GRACE_S", 0)
    with Stack(["gateway", "model"]) as stack:
        before, gateway = stack.config, psutil.Process(stack.pids["gateway"])
        gateway.suspend()
        with interrupted_at_each_message():
            stack.load_config(NO_ROUTES)
        gateway.resume()
        assert stack.access_log() == [] and stack.config == before
        assert httpx.get(stack.urls["gateway_a2a"], trust_env=False).status_code == 503


@pytest.mark.parametrize("grace_s", [0, 600])
def test_an_interrupted_start_leaves_no_process_and_no_folder(grace_s, monkeypatch, tmp_path):
    Stack(["web"]).close()  # The fork server stays.
    before = set(psutil.Process().children(recursive=True))
    monkeypatch.setattr(interrupts, "GRACE_S", grace_s)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with interrupted_at_each_message():
        Stack()
    assert set(psutil.Process().children(recursive=True)) <= before
    assert list(tmp_path.iterdir()) == []


def test_a_closed_stack_starts_nothing():
    with Stack(["web"]) as stack:
        pass
    with pytest.raises(StackError, match="has been closed"):
        stack.reset()


def test_a_stack_recovers_when_the_fork_server_is_killed():
    with Stack(["model"]) as stack:
        model = psutil.Process(stack.pids["model"])
        model.parent().kill()
        assert stack.reap(wait_s=60) == [f"The model (pid {model.pid}) was killed by SIGKILL."]
        until(lambda: gone(model))
        stack.reset()
        assert stack.call("model", "calls") == []


def test_a_folder_that_nobody_could_delete_goes_with_the_next_stack(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    die = "import os, stack.launcher as s; one = s.Stack([]); print(one.state.name, flush=True); os._exit(1)"
    with Stack([]) as running, Stack([], state=tmp_path / "labkit-kept"):
        names = [
            subprocess.run([sys.executable, "-c", die], stdout=-1, text=True).stdout.strip() for _ in "12"
        ]
        assert {path.name for path in tmp_path.iterdir()} == {running.state.name, "labkit-kept", names[1]}
