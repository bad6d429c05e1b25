"""The grader's client for a learner's kernel. If it dies, a new one replays the cells that finished."""

import re
from collections.abc import Callable
from itertools import count
from typing import Annotated, Any

from pydantic import BaseModel, Field, JsonValue, ValidationError

from labkit.course.trial import Step
from labkit.grading.intake.notebooks import Cell
from labkit.grading.reveals import Reveal
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.process import WorkerProcess, WorkerStopped

_START_TIMEOUT_S = 300
_EXHAUSTED = re.compile(
    r"^\w*MemoryError|^BlockingIOError|start new thread|No space left|File too large|Too many open files"
)
_Short = Annotated[str, Field(max_length=2000)]


class SubmittedAnswer(BaseModel):
    exercise: _Short
    data: JsonValue = None  # None for a function, which stays in the kernel.
    refused: Step | None = None  # For an answer of the wrong type.
    wants_verdict: bool = False  # Data that was handed in before, for which `lab.outcome` is now waiting.


class LearnerMessage(BaseModel):
    """All that is accepted from a learner's process."""

    check: SubmittedAnswer | None = None
    raised: tuple[_Short, _Short] | None = None
    where: _Short = ""  # The line at which an answer raised.
    returned: JsonValue = None
    observed: dict[str, JsonValue] = {}
    reveals: dict[str, Reveal] = {}  # They hold HTML, so only those of a solved edition are read.


# It takes a cell, the number of a `lab.check` call in it, and the answer. It returns True for a pass.
OnCheck = Callable[[Cell, int, SubmittedAnswer], bool]


class LearnerClient:
    def __init__(
        self,
        start: Callable[[], WorkerProcess],
        setup: dict[str, Any],
        limits: Limits,
        on_check: OnCheck | None = None,
    ) -> None:
        """A student's notebook has an `on_check`. A solved edition has none, and is run for its reveals."""
        self.seconds = 0.0
        self.process: WorkerProcess | None = None
        self._start, self._setup, self._limits, self._on_check = start, setup, limits, on_check
        self._solved = self._draws = on_check is None
        self._finished: list[Cell] = []

    def run(self, cell: Cell) -> tuple[str, str] | None:
        """Returns the name and text of the exception that the cell raised."""
        message = None
        while message is None:
            self._ensure_running()
            try:
                message = self._execute(cell)
            except WorkerStopped:
                if not self._draws:
                    raise
                self._draws = False  # A view may be the cause, and no mark may depend on a view.
        if message.raised and _EXHAUSTED.search(" ".join(message.raised)):
            self.close()  # The kernel still holds the resources that later cells need.
        else:
            self._finished.append(cell)
        return message.raised

    def send(self, request: dict[str, Any]) -> LearnerMessage:
        self._ensure_running()
        return self._send(request)

    def call(self, arguments: list[Any], peer: WorkerProcess) -> LearnerMessage:
        """Calls the function that is being checked. It may wait for the stack of `peer`, the judge."""
        return self._send({"call": arguments}, peer=peer)

    def close(self) -> None:
        if self.process:
            self.process.close()
        self.process = None

    def _execute(self, cell: Cell) -> LearnerMessage | None:
        """Returns None if the kernel was stopped inside a check. The check fails, and the cell reruns."""
        request: dict[str, Any] = {"cell": cell.source}
        used = 0.0  # The time of its checks is not the cell's own.
        for number in count():
            before = self.seconds
            message = self._send(request, used)
            used += self.seconds - before
            if message.check is None:
                return message
            request = {"passed": bool(self._on_check and self._on_check(cell, number, message.check))}
            if self.process is None:
                break
        return None

    def _ensure_running(self) -> None:
        while self.process is None:
            role = {"role": "learner", "solved": self._solved, "draws": self._draws}
            self.process = initialise(self._start(), role | self._setup)
            for cell in self._finished:
                try:
                    if self._execute(cell) is None:
                        break
                except WorkerStopped:
                    self._finished.remove(cell)
                    break

    def _send(
        self, request: dict[str, Any], used: float = 0, peer: WorkerProcess | None = None
    ) -> LearnerMessage:
        process = self.process
        assert process
        before, limit = process.seconds, self._limits.cell_seconds
        try:
            reply = process.ask(request, limit, peer, used)
            return LearnerMessage.model_validate(reply if self._solved else reply | {"reveals": {}})
        except (WorkerStopped, ValidationError) as error:
            self.close()
            raise WorkerStopped(error if isinstance(error, WorkerStopped) else "ended the kernel") from None
        finally:
            self.seconds += process.seconds - before


class GraderFault(Exception):
    """A failure that the submission did not cause."""


def initialise(process: WorkerProcess, setup: dict[str, Any]) -> WorkerProcess:
    """Tells a new worker what it is for, and waits until it is ready."""
    try:
        if fault := process.ask(setup, _START_TIMEOUT_S).get("fault"):
            raise WorkerStopped(fault)
    except WorkerStopped as cause:
        process.close()
        raise GraderFault(f"The grader's {setup['role']} process did not start ({cause}).") from None
    return process
