"""A learner's process as the grader drives it. If it dies, a new one replays the cells that finished."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, Field, JsonValue, ValidationError

from labkit.grading.intake.notebooks import Cell
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.watched import Stopped, Watched

_START_S = 300
_EXHAUSTED = re.compile(
    r"^\w*MemoryError|^BlockingIOError|start new thread|No space left|File too large|Too many open files"
)
_Short = Annotated[str, Field(max_length=2000)]


class Answer(BaseModel):
    data: JsonValue = None
    function: bool = False
    other: _Short = ""  # The type of something that is neither.


class Reply(BaseModel):
    """All that is accepted from a learner's process."""

    raised: tuple[_Short, _Short] | None = None
    returned: JsonValue = None
    answers: dict[str, Answer] = {}
    truths: dict[str, JsonValue] = {}


class Kernel:
    def __init__(self, start: Callable[[], Watched], greeting: dict[str, Any], limits: Limits) -> None:
        self.seconds = 0.0
        self._start, self._greeting, self._limits = start, greeting, limits
        self.process: Watched | None = None
        self.beside: Watched | None = None  # The judge, while there is one.
        self._finished: list[Cell] = []

    def run(self, cell: Cell) -> Reply:
        reply = self.ask("run", source=cell.source)
        if reply.raised and _EXHAUSTED.search(" ".join(reply.raised)):
            self.close()  # It still holds all that it took, which would starve the cells after it.
        else:
            self._finished.append(cell)
        return reply

    def ask(self, do: str, **arguments: Any) -> Reply:
        while self.process is None:
            self._revive()
        return self._ask({"do": do, **arguments})

    def close(self) -> None:
        if self.process:
            self.process.close()
        self.process = None

    def _revive(self) -> None:
        self.process = greeted(self._start(), {"role": "learner", **self._greeting})
        for cell in self._finished:
            try:
                self._ask({"do": "run", "source": cell.source})
            except Stopped:
                self._finished.remove(cell)
                return

    def _ask(self, request: dict[str, Any]) -> Reply:
        process = self.process
        assert process
        before = process.seconds
        try:
            return Reply.model_validate(process.ask(request, self._limits.cell_seconds, self.beside))
        except (Stopped, ValidationError) as error:
            self.close()
            raise Stopped(error if isinstance(error, Stopped) else "ended the kernel") from None
        finally:
            self.seconds += process.seconds - before


class GraderFault(Exception):
    """Something that is not the submission's doing."""


def greeted(process: Watched, greeting: dict[str, Any]) -> Watched:
    try:
        if fault := process.ask(greeting, _START_S).get("fault"):
            raise Stopped(fault)
    except Stopped as cause:
        process.close()
        raise GraderFault(f"The grader's {greeting['role']} process did not start ({cause}).") from None
    return process
