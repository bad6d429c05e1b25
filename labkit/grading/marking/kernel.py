"""A learner's kernel as the grader drives it. If it dies, a new one replays the cells that finished."""

import re
from collections.abc import Callable
from itertools import count
from typing import Annotated, Any

from pydantic import BaseModel, Field, JsonValue, ValidationError

from labkit.course.trial import Step
from labkit.grading.intake.notebooks import Cell
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.watched import Stopped, Watched

_START_S = 300
_EXHAUSTED = re.compile(
    r"^\w*MemoryError|^BlockingIOError|start new thread|No space left|File too large|Too many open files"
)
_Short = Annotated[str, Field(max_length=2000)]


class Answer(BaseModel):
    exercise: _Short
    data: JsonValue = None  # Nothing for a function, which stays in the kernel.
    refused: Step | None = None  # For an answer of the wrong type.
    wants_verdict: bool = False  # Data that was handed in before, for which `lab.outcome` is now waiting.


class Message(BaseModel):
    """All that is accepted from a learner's process."""

    check: Answer | None = None
    raised: tuple[_Short, _Short] | None = None
    returned: JsonValue = None
    truths: dict[str, JsonValue] = {}


# Is given a cell, the number of a `lab.check` call within it, and the answer. Returns whether that passed.
OnCheck = Callable[[Cell, int, Answer], bool]


class Kernel:
    def __init__(
        self,
        start: Callable[[], Watched],
        greeting: dict[str, Any],
        limits: Limits,
        on_check: OnCheck = lambda cell, number, answer: False,
    ) -> None:
        self.seconds = 0.0
        self.process: Watched | None = None
        self._start, self._greeting, self._limits, self._on_check = start, greeting, limits, on_check
        self._finished: list[Cell] = []

    def run(self, cell: Cell) -> tuple[str, str] | None:
        """Returns the name and text of the exception that the cell raised."""
        message = None
        while message is None:
            self._revive()
            message = self._execute(cell)
        if message.raised and _EXHAUSTED.search(" ".join(message.raised)):
            self.close()  # It still holds all that it took, which would starve the cells after it.
        else:
            self._finished.append(cell)
        return message.raised

    def send(self, request: dict[str, Any]) -> Message:
        self._revive()
        return self._send(request)

    def call(self, arguments: list[Any], beside: Watched) -> Message:
        """Calls the function that is being checked. It may wait for the stack of the judge `beside` it."""
        return self._send({"call": arguments}, beside=beside)

    def close(self) -> None:
        if self.process:
            self.process.close()
        self.process = None

    def _execute(self, cell: Cell) -> Message | None:
        """None if the kernel was stopped inside a check. That check has failed, and the cell can go on."""
        request: dict[str, Any] = {"cell": cell.source}
        used = 0.0  # The time of its checks is not the cell's own.
        for number in count():
            before = self.seconds
            message = self._send(request, used)
            used += self.seconds - before
            if message.check is None:
                return message
            request = {"passed": self._on_check(cell, number, message.check)}
            if self.process is None:
                break
        return None

    def _revive(self) -> None:
        while self.process is None:
            self.process = started(self._start(), {"role": "learner", **self._greeting})
            for cell in self._finished:
                try:
                    if self._execute(cell) is None:
                        break
                except Stopped:
                    self._finished.remove(cell)
                    break

    def _send(self, request: dict[str, Any], used: float = 0, beside: Watched | None = None) -> Message:
        process = self.process
        assert process
        before, limit = process.seconds, self._limits.cell_seconds
        try:
            return Message.model_validate(process.ask(request, limit, beside, used))
        except (Stopped, ValidationError) as error:
            self.close()
            raise Stopped(error if isinstance(error, Stopped) else "ended the kernel") from None
        finally:
            self.seconds += process.seconds - before


class GraderFault(Exception):
    """Something that is not the submission's doing."""


def started(process: Watched, greeting: dict[str, Any]) -> Watched:
    """Tells a new worker what it is for, and waits until it is ready."""
    try:
        if fault := process.ask(greeting, _START_S).get("fault"):
            raise Stopped(fault)
    except Stopped as cause:
        process.close()
        raise GraderFault(f"The grader's {greeting['role']} process did not start ({cause}).") from None
    return process
