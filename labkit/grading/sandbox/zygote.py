"""The warm parent inside bubblewrap. It imports everything once, and then only forks.

    zygote ── worker group: a network that holds only loopback; one for each notebook
               ├── process 1 ── the learner's cells
               └── process 1, which is the judge

A request is a socket, passed unread to the new child. So no submission and no private check is ever in
the memory from which a later learner is forked.
"""

import importlib
import json
import os
import resource
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

from labkit.grading.sandbox import namespaces

_MB = 2**20


def main(limits: dict[str, int]) -> None:
    control = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    namespaces.leave_root()
    if _wait(_fork(partial(_test_namespaces, limits))) != 0:
        sys.exit(1)
    control.sendall(b"!")

    from labkit.grading.worker.warm import warm

    warm()
    _fork_for_each_socket(control, partial(_serve_group, limits))


def _test_namespaces(limits: dict[str, int]) -> None:
    """Some systems allow bubblewrap and forbid the namespaces inside it."""
    for module in ("psutil", "labkit.errors"):  # This fails if only root can read the install.
        importlib.import_module(module)
    namespaces.own_network()
    namespaces.own_processes()
    os._exit(_wait(_fork(partial(_confine, limits))))


def _serve_group(limits: dict[str, int], control: socket.socket) -> None:
    namespaces.own_network()
    _fork_for_each_socket(control, partial(_start_worker, limits))


def _start_worker(limits: dict[str, int], channel: socket.socket) -> None:
    namespaces.own_processes()
    _fork(partial(_init_process, limits, channel))


def _init_process(limits: dict[str, int], channel: socket.socket) -> None:
    """When this ends or is killed, the kernel ends every process that the worker started."""
    from labkit.grading.worker.serve import serve

    _confine(limits)
    channel.sendall(b"!")  # The kernel adds our pid, as the grader's own namespace numbers it.
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    serve(channel.makefile("rb"), channel.makefile("wb"), before_cells=_go_on_in_a_child)


def _go_on_in_a_child() -> None:
    """Process 1 ignores most signals, so a kernel that ran in it would not behave as in Jupyter."""
    if child := os.fork():
        while os.wait()[0] != child:
            pass
        os._exit(0)


def _confine(limits: dict[str, int]) -> None:
    os.setsid()  # A signal to one's own process group would otherwise cross the namespace.
    Path("/proc/self/oom_score_adj").write_text("1000")
    namespaces.own_files(limits["disk_mb"])
    for kind, most in {
        resource.RLIMIT_NPROC: limits["processes"],
        resource.RLIMIT_FSIZE: limits["disk_mb"] * _MB,
        # The grader measures memory several times a second. This caps growth between measurements.
        resource.RLIMIT_DATA: 2 * limits["memory_mb"] * _MB,
        resource.RLIMIT_NOFILE: 1024,
        resource.RLIMIT_CORE: 0,
    }.items():
        allowed = resource.getrlimit(kind)[1]
        most = most if allowed == resource.RLIM_INFINITY else min(most, allowed)
        resource.setrlimit(kind, (most, most))
    os.chdir(namespaces.SCRATCH)


def _fork_for_each_socket(control: socket.socket, child: Callable[[socket.socket], None]) -> None:
    def begin(descriptor: int) -> None:
        control.close()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        child(socket.socket(fileno=descriptor))

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The kernel reaps them.
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        _fork(partial(begin, descriptors[0]))
        os.close(descriptors[0])


def _fork(child: Callable[[], object]) -> int:
    if pid := os.fork():
        return pid
    try:
        child()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def _wait(pid: int) -> int:
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
    os._exit(0)
