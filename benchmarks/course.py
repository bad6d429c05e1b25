"""Times the stack's start, every command, every lab and every check: `uv run python benchmarks/course.py`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from labkit.course.catalog import entries
from labkit.course.editions import solution
from labkit.course.exercises import judge
from stack.launcher import Stack
from stack.profiles import profile_path

LABKIT = [str(Path(sys.executable).with_name("labkit"))]
# The third-party modules that the five core services import directly.
LIBRARIES = (
    "import a2a.server.request_handlers, a2a.server.routes, aiohttp.web, jwt, mcp.server, "
    "opentelemetry.sdk.trace, prometheus_client, pydantic, re2, uvicorn, uvloop, yaml"
)


def seconds(action: Callable[[], object], runs: int = 1) -> float:
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def run(*command: object, **variables: str) -> None:
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL, env=os.environ | variables)


def until_first_line(*command: str) -> float:
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout and process.stdout.readline()
        elapsed = time.perf_counter() - began
        process.terminate()
    return elapsed


def report(what: str, elapsed: float) -> None:
    print(f"{elapsed:7.2f} s  {what}", flush=True)


def stack_start() -> None:
    pairs = [
        (
            until_first_line(sys.executable, "-uc", f"{LIBRARIES}; print(1)"),
            until_first_line(*LABKIT, "up", "--json", "--free-ports"),
        )
        for _ in range(7)
    ]
    imports, ready = map(statistics.median, zip(*pairs, strict=True))
    report("importing the stack's libraries", imports)
    report(f"labkit up, until ready ({ready / imports:.2f}x the imports)", ready)
    with Stack() as stack:
        for name in stack.services:
            report(f"restart the {name}", seconds(partial(stack.restart, name), 7))


def commands() -> None:
    with tempfile.TemporaryDirectory() as folder, Stack() as stack:
        report("labkit init", seconds(partial(run, *LABKIT, "init", folder)))
        for arguments in (
            ["--help"],
            ["validate", profile_path("secured")],
            ["token", "ops-admin", "--state", stack.state],
            ["reset", "5.3", "--dir", folder],
            ["smoke"],
            ["doctor"],
            ["eval"],
            ["probe", stack.urls["agent"], "--send"],
        ):
            report(f"labkit {arguments[0]}", seconds(partial(run, *LABKIT, *arguments), 3))


def labs() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run(*LABKIT, "init", folder, "--solved")
        for entry in entries().values():
            report(
                f"labkit run {entry.id}, cold",
                seconds(partial(run, *LABKIT, "run", Path(folder, entry.notebook.name))),
            )
        report(f"labkit run, all {len(entries())}", seconds(partial(run, *LABKIT, "run", folder)))


def without_fork() -> None:
    """Each solved lab from a cold start, as on Windows and then with fork."""
    with tempfile.TemporaryDirectory() as folder:
        run(*LABKIT, "init", folder, "--solved")
        for entry in entries().values():
            lab = partial(run, *LABKIT, "run", Path(folder, entry.notebook.name))
            spawn, fork = (seconds(partial(lab, LABKIT_START_METHOD=way)) for way in ("spawn", "forkserver"))
            report(
                f"labkit run {entry.id} without fork ({spawn / fork:.2f}x its {fork:.2f} s with fork)", spawn
            )


def checks() -> None:
    for entry in entries().values():
        for name, source in solution(entry).exercises.items():
            namespace: dict[str, Any] = {}
            exec(source, namespace)
            report(
                f"check {entry.id} {name}",
                seconds(partial(judge, entry.lab.exercise(name), namespace[name]), 3),
            )


if __name__ == "__main__":
    for part in (stack_start, commands, labs, without_fork, checks):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
