"""A worker's JSON channel to the grader. The first request says which kind of worker it is."""

import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

import psutil

from labkit.grading.worker.judge import JudgeWorker
from labkit.grading.worker.learner import LearnerWorker

_encode, _decode = json.JSONEncoder().encode, json.JSONDecoder().decode  # A cell may rebind json's own.


def serve(reader: IO[bytes], writer: IO[bytes], before_cells: Callable[[], None] = lambda: None) -> None:
    first = _decode(reader.readline().decode())
    if first["role"] == "learner":
        before_cells()
    pid = os.getpid()

    def exchange(message: dict[str, Any]) -> dict[str, Any]:
        if os.getpid() != pid:  # A cell forked, and this is its child.
            os._exit(0)
        writer.write(_encode(message).encode() + b"\n")
        writer.flush()
        return _decode(reader.readline().decode())

    try:
        worker = {"judge": JudgeWorker, "learner": LearnerWorker}[first.pop("role")](exchange, **first)
    except Exception as error:
        exchange({"fault": f"{type(error).__name__}: {error}"})
        return
    worker.serve()


def _end_with_the_grader(pid: int) -> None:
    """Without a sandbox, nothing else would end a looping cell once the grader is killed.

    The grader need not be the parent: on Windows, a virtual environment's launcher stands between.
    """
    with suppress(psutil.Error):
        psutil.Process(pid).wait()
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_grader, args=(int(sys.argv.pop()),), daemon=True).start()
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    try:
        serve(requests, replies)
    finally:
        os._exit(1)  # This does not wait for threads that a cell started.
