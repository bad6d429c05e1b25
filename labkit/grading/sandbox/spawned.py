"""Without a sandbox: ordinary processes, which works wherever Python does."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import psutil

from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.watched import ENVIRONMENT, Watched


class Spawned:
    confined = False

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._running: set[Watched] = set()

    @contextmanager
    def room(self) -> Iterator[Callable[[], Watched]]:
        with ExitStack() as cleanup:
            yield lambda: self._start(cleanup)

    def close(self) -> None:
        for worker in list(self._running):
            worker.kill()

    def _start(self, cleanup: ExitStack) -> Watched:
        scratch = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="lk", ignore_cleanup_errors=True))
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "labkit.grading.worker.serve"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=scratch,
            env=os.environ | ENVIRONMENT | {"TMPDIR": scratch, "IPYTHONDIR": scratch}, start_new_session=True,
        )  # fmt: skip
        assert process.stdin and process.stdout
        worker = Watched(psutil.Process(process.pid), process.stdout, process.stdin, self._limits)
        self._running.add(worker)
        cleanup.callback(process.wait)
        cleanup.callback(self._running.discard, worker)
        cleanup.callback(worker.close)
        return worker
