"""A worker's loop: read a JSON line, do it, reply. The first request says which kind of worker it is."""

import json
import os
from typing import IO, Any

from labkit.grading.worker.judge import Judge
from labkit.grading.worker.learner import Learner

_encode, _decode = json.JSONEncoder().encode, json.JSONDecoder().decode  # A cell may rebind json's own.


def serve(reader: IO[bytes], writer: IO[bytes]) -> None:
    pid = os.getpid()

    def exchange(message: dict[str, Any]) -> dict[str, Any]:
        if os.getpid() != pid:  # A cell forked, and this is its child.
            os._exit(0)
        writer.write(_encode(message).encode() + b"\n")
        writer.flush()
        return _decode(reader.readline().decode())

    first = _decode(reader.readline().decode())
    try:
        worker = Judge(exchange, **first) if first.pop("role") == "judge" else Learner(**first)
    except Exception as error:
        exchange({"fault": f"{type(error).__name__}: {error}"})
        return
    reply: dict[str, Any] = {}
    while True:
        request = exchange(reply)
        reply = getattr(worker, request.pop("do"))(**request)


if __name__ == "__main__":
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    try:
        serve(requests, replies)
    finally:
        os._exit(1)  # Without waiting for any thread that a cell started.
