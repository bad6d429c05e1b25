"""A worker process as the grader sees it. Each request and reply is one JSON line, and limits apply."""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from queue import Empty, SimpleQueue
from typing import IO, Any, Protocol

import psutil

from labkit.errors import LabError
from labkit.grading.sandbox.limits import Limits

MAX_LINE_BYTES = 16 * 2**20
ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "MPLBACKEND": "Agg", "OPENBLAS_NUM_THREADS": "1"}
ENVIRONMENT |= {"LABKIT_GATEWAY": ""}  # A mark must not depend on which gateway the grader has installed.
_POLL_INTERVAL_S = 0.25
_BUSY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
_LEAST_SHARE = 0.05  # A process that never gets processor time still reaches its limit.


class WorkerStopped(Exception):
    """The worker is gone. The text completes "The cell ..."."""


class WorkerProcess:
    def __init__(self, process: psutil.Process, reader: IO[bytes], writer: IO[bytes], limits: Limits) -> None:
        self.seconds = 0.0  # Charged so far.
        self.process = process
        self._reader, self._writer, self._limits = reader, writer, limits
        self._worked = 0.0
        self._uncharged = 0.0

    def ask(
        self, request: dict[str, Any], seconds: float, peer: "WorkerProcess | None" = None, used: float = 0
    ) -> dict[str, Any]:
        """`used` of the `seconds` are spent. The worker may wait for `peer`, so both are measured."""
        replies: SimpleQueue[bytes] = SimpleQueue()
        # This needs a thread, because a pipe has no timeout on Windows, and a worker may refuse to read.
        threading.Thread(target=self._exchange, args=(request, replies), daemon=True).start()
        deadline, since, line = self.seconds + seconds - used, time.monotonic(), None
        try:
            while line is None:
                with suppress(Empty):
                    line = replies.get(timeout=_POLL_INTERVAL_S)
                elapsed, since = time.monotonic() - since, time.monotonic()
                self._uncharged += min(elapsed, 1)  # A longer gap means that the grader was paused.
                if self._uncharged >= _POLL_INTERVAL_S:
                    self._charge_time(peer)
                if self.seconds > deadline and (line is None or used):
                    raise WorkerStopped(f"ran for more than {seconds:g} s and was stopped")
            return _parsed(line)
        except WorkerStopped:
            self.kill()
            raise

    def kill(self) -> None:
        kill_tree(self.process)

    def close(self) -> None:
        self.kill()
        for stream in (self._writer, self._reader):
            with suppress(OSError):
                stream.close()

    def _exchange(self, request: dict[str, Any], replies: SimpleQueue[bytes]) -> None:
        try:
            self._writer.write(json.dumps(request).encode() + b"\n")
            self._writer.flush()
            replies.put(self._reader.readline(MAX_LINE_BYTES))
        except (OSError, ValueError):
            replies.put(b"")

    def _charge_time(self, peer: "WorkerProcess | None") -> None:
        """Time spent waiting for a processor is not charged, so a busy machine changes no mark."""
        elapsed, self._uncharged = self._uncharged, 0
        worked, busy = self._measure()
        if peer:
            try:
                its_work, it_is_busy = peer._measure()
                worked, busy = worked + its_work, busy or it_is_busy
            except WorkerStopped:
                peer.kill()
        self.seconds += max(worked, elapsed * _LEAST_SHARE) if busy else elapsed

    def _measure(self) -> tuple[float, bool]:
        """The processor time used since last time, and whether any thread wants more."""
        total, busy, sizes = 0.0, False, {}
        for process in _tree(self.process):
            with suppress(psutil.Error), process.oneshot():
                total += sum(process.cpu_times()[:4])  # Its own, and that of children that have ended.
                sizes[process] = process.memory_info().rss
                busy = busy or _wants_a_processor(process)
        most = self._limits.memory_mb * 2**20
        if sum(sizes.values()) > most and sum(_unshared(*item) for item in sizes.items()) > most:
            raise WorkerStopped(f"used more than {self._limits.memory_mb} MB of memory and was stopped")
        if len(sizes) > self._limits.processes:
            raise WorkerStopped(f"started more than {self._limits.processes} processes and was stopped")
        worked, self._worked = max(total - self._worked, 0), total
        return worked, busy


class Sandbox(Protocol):
    confined: bool
    refusal: LabError | None  # The error to raise before other people's code would run.

    def worker_group(self) -> AbstractContextManager[Callable[[], WorkerProcess]]:
        """Yields a function that starts a worker. The workers of one group share a loopback."""

    def close(self) -> None: ...


def _wants_a_processor(process: psutil.Process) -> bool:
    if sys.platform != "linux":  # Elsewhere a sleeping process can be reported as running.
        return False
    return any(psutil.Process(thread.id).status() in _BUSY for thread in process.threads())


def kill_tree(root: psutil.Process) -> None:
    processes = _tree(root)
    if processes and sys.platform != "win32":
        with suppress(OSError):
            os.killpg(root.pid, signal.SIGKILL)  # Each worker leads a group, which also holds its orphans.
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def _tree(root: psutil.Process) -> list[psutil.Process]:
    try:
        return [root, *root.children(recursive=True)]
    except psutil.Error:
        return []


def _unshared(process: psutil.Process, resident: int) -> int:
    """Forks share most of their pages, and the resident size counts those once for each fork."""
    try:
        memory = process.memory_full_info()
    except psutil.Error:
        return resident
    return int(getattr(memory, "pss", memory.uss))


def _parsed(line: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(reply := json.loads(line), dict):
            return reply
    raise WorkerStopped("ended the kernel")
