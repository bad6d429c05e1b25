"""The agent: its speed, finding a task among many, and kills and cancels around an approved write.

uv run python benchmarks/agent.py
"""

import json
import random
import sqlite3
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from uuid import uuid4

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # The rounds are the ones that the tests run.

from stack.launcher import Stack
from tests.stack.agent.caller import STATUS, VERIFIED, Caller
from tests.stack.agent.chaos import run_rounds

SERVICES = ["agent", "tools", "model"]
FEW, MANY = 100, 10_000
LOOKUPS = 500
LOOKUP_TARGET = 2.0
ROUNDS, SEED = 200, 1


def milliseconds(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - started) * 1000


def speed() -> None:
    with Stack(SERVICES, settings=VERIFIED) as stack:
        caller = Caller(stack.urls["agent"])
        samples = [
            (milliseconds(stack.restart, "agent"), *(milliseconds(caller.send, STATUS) for _ in range(2)))
            for _ in range(15)
        ]
    restart, first, later = map(statistics.median, zip(*samples, strict=True))
    print(f"Restart: {restart:.0f} ms. A task of two model calls: {first:.0f} ms first, then {later:.0f} ms.")


def fill(stack: Stack, count: int) -> list[str]:
    """Store copies of one real task, each with ids of its own."""
    task = Caller(stack.urls["agent"]).send(STATUS)
    copies = [{**task, "id": str(uuid4()), "contextId": str(uuid4())} for _ in range(count - 1)]
    with closing(sqlite3.connect(stack.state / "incidents.db")) as db, db:
        db.executemany(
            "INSERT INTO tasks SELECT ?, owner, ?, state, updated_ns, ? FROM tasks WHERE id = ?",
            [(copy["id"], copy["contextId"], json.dumps(copy), task["id"]) for copy in copies],
        )
    return [each["id"] for each in (task, *copies)]


def lookup() -> bool:
    rng = random.Random(SEED)
    samples: dict[int, list[float]] = {FEW: [], MANY: []}
    with ExitStack() as running:
        stacks = {count: running.enter_context(Stack(SERVICES, settings=VERIFIED)) for count in samples}
        stores = {count: (Caller(stack.urls["agent"]), fill(stack, count)) for count, stack in stacks.items()}
        for _ in range(LOOKUPS):  # The stores take turns, so that other load slows both equally.
            for count, (caller, ids) in stores.items():
                samples[count].append(milliseconds(caller.get, {"id": rng.choice(ids)}))
    few, many = map(statistics.median, samples.values())
    print(f"GetTask: {few:.2f} ms among {FEW}, {many:.2f} ms among {MANY:,}.", end=" ")
    print(f"Ratio {many / few:.2f}, target at most {LOOKUP_TARGET}.")
    return many / few <= LOOKUP_TARGET


def kills_and_cancels() -> None:
    with Stack(SERVICES, settings=VERIFIED) as stack:
        outcomes = run_rounds(stack, ROUNDS, SEED)
    print(f"{ROUNDS} rounds with seed {SEED} passed every check. What each fault left:")
    for (fault, state, writes), count in sorted(outcomes.items()):
        print(f"  {count:4} {fault:7} left the task {state:15} {'with' if writes else 'without'} its write")


if __name__ == "__main__":
    speed()
    met = lookup()
    kills_and_cancels()
    sys.exit(0 if met else 1)
