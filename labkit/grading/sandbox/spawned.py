"""Starts workers as ordinary processes, with no sandbox. This works wherever Python does."""

import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import psutil

from labkit.errors import LabError
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.process import ENVIRONMENT, WorkerProcess

_FIRST_UNUSED_USER = 61000


class Spawned:
    confined = False

    def __init__(
        self, limits: Limits, *, separate_users: bool = False, refusal: LabError | None = None
    ) -> None:
        """`separate_users` needs root, and gives each process a user of its own."""
        self.refusal = refusal
        self._limits = limits
        self._users = itertools.count(_FIRST_UNUSED_USER) if separate_users else None
        self._closed = False
        self._running: set[WorkerProcess] = set()

    @contextmanager
    def worker_group(self) -> Iterator[Callable[[], WorkerProcess]]:
        with ExitStack() as cleanup:
            yield lambda: self._start(cleanup)

    def close(self) -> None:
        self._closed = True
        for worker in list(self._running):
            worker.kill()

    def _start(self, cleanup: ExitStack) -> WorkerProcess:
        if self._closed:
            raise LabError("Grading has ended.")
        scratch = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="lk", ignore_cleanup_errors=True))
        environment = os.environ | ENVIRONMENT | {"TMPDIR": scratch}
        identity: dict[str, Any] = {}
        if self._users:
            user = next(self._users)
            os.chown(scratch, user, user)
            environment["HOME"], identity = scratch, {"user": user, "group": user, "extra_groups": []}
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "labkit.grading.worker.serve", str(os.getpid())],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=scratch,
            env=environment, start_new_session=True, **identity,
        )  # fmt: skip
        assert process.stdin and process.stdout
        worker = WorkerProcess(psutil.Process(process.pid), process.stdout, process.stdin, self._limits)
        self._running.add(worker)
        cleanup.callback(process.wait)
        cleanup.callback(self._running.discard, worker)
        cleanup.callback(worker.close)
        return worker
