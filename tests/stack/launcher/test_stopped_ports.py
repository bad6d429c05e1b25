"""A stopped service refuses connections, even where a socket that is only bound hangs, as on macOS."""

import ctypes
import os
import socket
import stat
import struct
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from labkit.authoring.draft import verdict_on
from labkit.course.catalog import find
from labkit.course.editions import solution
from labkit.course.stub_server import closed_port
from stack.launcher import Stack, reservations
from stack.launcher.port_map import Ports
from stack.support.ports import LOOPBACK, bind

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="socket filters are Linux's")
SO_ATTACH_FILTER, TCP_CLOSE = 26, 7
DROP_ALL = ctypes.create_string_buffer(struct.pack("HBBI", 0x06, 0, 0, 0))  # One instruction: return 0.


def silence_bound_sockets():
    """Makes each TCP socket of this process that is only bound drop its packets, as macOS does."""
    for descriptor in [int(path.name) for path in Path("/dev/fd").iterdir()]:
        with suppress(OSError):
            if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                with socket.socket(fileno=os.dup(descriptor)) as one:
                    state = one.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0]
                    if state == TCP_CLOSE and one.getsockname()[1]:
                        program = struct.pack("HP", 1, ctypes.addressof(DROP_ALL))
                        one.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, program)
                        one.listen()


@pytest.fixture
def as_on_macos(monkeypatch):
    send = httpx.Client.send

    def send_after_silencing(*arguments, **options):
        silence_bound_sockets()
        return send(*arguments, **options)

    monkeypatch.setattr(httpx.Client, "send", send_after_silencing)
    monkeypatch.setattr(reservations, "CAN_LISTEN_ON_A_RESERVED_PORT", False)


def test_a_socket_that_is_only_bound_hangs_and_a_reserved_port_refuses(as_on_macos):
    with socket.socket() as only_bound, closed_port() as reserved:
        only_bound.bind((LOOPBACK, 0))
        with pytest.raises(httpx.ConnectTimeout):
            httpx.get(f"http://{LOOPBACK}:{only_bound.getsockname()[1]}", timeout=0.2, trust_env=False)
        with pytest.raises(httpx.ConnectError, match="refused"):
            httpx.get(f"http://{reserved}", trust_env=False)


def test_a_stopped_service_refuses_keeps_its_port_and_returns(as_on_macos):
    with Stack(["web"]) as stack:
        url = stack.urls["web"]
        for end in (stack.kill, stack.stop):
            end("web")
            with pytest.raises(httpx.ConnectError, match="refused"):
                httpx.get(url, trust_env=False)
            with socket.socket() as other, pytest.raises(OSError, match="in use"):
                other.bind((LOOPBACK, httpx.URL(url).port))
            stack.start("web")
            assert httpx.get(url, trust_env=False).is_success


@pytest.mark.parametrize(
    ("lab", "name"),
    [("5.1", "what_is_down"), ("5.6", "who_refused"), ("5.6", "failure_log"), ("9.1", "read_task_stream")],
)
def test_the_exercises_about_outages_pass(as_on_macos, lab, name):
    entry = find(lab)
    verdict = verdict_on(entry.lab.exercise(name), solution(entry).exercises[name])
    assert verdict.passed, (verdict.fault, verdict.failure)


def test_a_second_stack_leaves_alone_a_port_that_the_first_has_only_reserved(monkeypatch):
    with bind(0) as spare:
        port = spare.getsockname()[1]
    monkeypatch.setattr(reservations, "_TOGETHER", [port])
    monkeypatch.setattr(reservations, "COURSE_PORTS", {"only": port})
    first, second = (reservations.Reservations(Ports(free=False)) for _ in range(2))
    try:
        first.choose(starting=set())
        second.choose(starting={port})
        assert first.ports.actual[port] == port != second.ports.actual[port]
    finally:
        first.release()
        second.release()


def test_a_service_starts_although_its_port_is_freed_a_moment_late(monkeypatch):
    with Stack(["model"]) as stack:
        monkeypatch.setattr("stack.launcher.reservations.Reservations.take_back", lambda *_: None)
        stack.kill("model")
        with bind(stack.ports.actual[11434]) as lingering:
            monkeypatch.setattr(
                "stack.launcher.reservations.time", SimpleNamespace(sleep=lambda _: lingering.close())
            )
            stack.start("model")
        assert stack.call("model", "calls") == []
