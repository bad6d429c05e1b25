"""One run of a notebook's cells, and the rule by which its exercises pass.

An exercise passes if one of its `lab.check` calls does, or if its variable's final value does. For a
private check, only the final value counts.

A function is judged at its call. Data is copied at its call and judged once the kernel has ended, so that
no server which a cell left running can stand in for one of the check's services.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import Any, NamedTuple

from labkit.course.exercises import Exercise
from labkit.course.trial import Step
from labkit.grading.intake.notebooks import Cell
from labkit.grading.marking.findings import Findings, Outcome
from labkit.grading.marking.judge import Judge
from labkit.grading.marking.kernel import Answer, Kernel
from labkit.grading.results import readable
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.watched import Stopped, Watched

MAX_CHECKS = 200  # For each exercise. Later ones are ignored, and its final value still counts.


class _HandedIn(NamedTuple):
    cell: Cell | None  # None for the variable's final value.
    answer: Answer
    outcome: Outcome | None  # None while it is not judged yet.


class NotebookRun:
    def __init__(
        self, exercises: Sequence[Exercise], start: Callable[[], Watched], greeting: dict[str, Any],
        judge: Judge, limits: Limits,
    ) -> None:  # fmt: skip
        self._exercises = {exercise.id: exercise for exercise in exercises}
        self._private, self._judge, self._limits = greeting["private"], judge, limits
        self._kernel = Kernel(start, greeting, limits, self._on_check)
        self._told: dict[tuple[Cell, int], bool] = {}  # So that a replayed cell is not judged again.
        self._handed_in: dict[str, list[_HandedIn]] = defaultdict(list)
        self._troubles: dict[Cell, str] = {}
        self._faults: list[str] = []

    def findings(self, cells: Sequence[Cell], changed: Sequence[Cell]) -> Findings:
        """`changed` are the cells that differ from the handout's."""
        with closing(self._kernel):
            for cell in cells:
                self._run(cell)
            for name in self._exercises:
                if not any(one.outcome and one.outcome.passed for one in self._handed_in[name]):
                    self._take_final_value(name)
        outcomes = {
            name: outcome
            for name in self._exercises
            if (outcome := self._outcome(name, [cell for cell in changed if cell.mentions(name)]))
        }
        lost = any(not outcome.passed for outcome in outcomes.values())
        troubles = list(self._troubles.values())
        return Findings(outcomes=outcomes, troubles=troubles, faults=self._faults if lost else [])

    def _out_of_time(self, times: int) -> bool:
        return self._kernel.seconds + self._judge.seconds > times * self._limits.notebook_seconds

    def _run(self, cell: Cell) -> None:
        # Past the notebook's time, cells that may hold an answer get as much again.
        times = 2 if any(map(cell.mentions, self._exercises)) else 1
        try:
            if self._out_of_time(times):
                allowed = times * self._limits.notebook_seconds
                raise Stopped(f"was not run: the notebook had used up its {allowed:g} s")
            raised = self._kernel.run(cell)
        except Stopped as stopped:
            self._troubles[cell] = f"{cell} {stopped}."
            return
        if raised is None:
            return
        kind, message = raised
        if kind == "StdinNotImplementedError":
            self._troubles[cell] = f"{cell} waited for input, and nobody is there to type."
        else:
            self._troubles[cell] = readable(f"{cell} raised {kind}{f': {message}' if message else '.'}")
        if kind.endswith(("ServiceError", "Timeout", "TimeoutError")):
            self._faults.append(f"{self._troubles[cell]} The machine may be the cause.")

    def _on_check(self, cell: Cell, number: int, answer: Answer) -> bool:
        if answer.exercise not in self._exercises or answer.exercise in self._private:
            return False
        if (cell, number) not in self._told:
            if len(self._handed_in[answer.exercise]) >= MAX_CHECKS:
                return False
            if self._out_of_time(2):
                self._kernel.close()
                raise Stopped("was stopped: its checks had used up the notebook's time")
            # The verdict that `lab.outcome` waits for is only told to the cell. It earns nothing.
            outcome = self._judged(answer) if answer.wants_verdict else self._take(cell, answer)
            self._told[cell, number] = bool(outcome and outcome.passed)
        return self._told[cell, number]

    def _take(self, cell: Cell | None, answer: Answer) -> Outcome | None:
        outcome = self._judged(answer) if self._exercises[answer.exercise].takes == "function" else None
        self._handed_in[answer.exercise].append(_HandedIn(cell, answer, outcome))
        return outcome

    def _take_final_value(self, name: str) -> None:
        with suppress(Stopped):
            if answer := self._kernel.send({"variable": name}).check:
                self._take(None, answer.model_copy(update={"exercise": name}))
                # One value is judged, and its verdict is not told.
                if self._kernel.process and self._kernel.send({"passed": False}).check:
                    self._kernel.close()

    def _judged(self, answer: Answer) -> Outcome:
        if answer.refused:
            return Outcome.failed(answer.refused)
        return Outcome.of(answer.exercise, self._judge.verdict(answer, self._kernel))

    def _outcome(self, name: str, own_cells: Sequence[Cell]) -> Outcome | None:
        """`own_cells` are the changed cells that name the exercise. None if it was not attempted."""
        failures: list[tuple[Cell | None, Outcome]] = []
        on_data: dict[str, Outcome] = {}
        for cell, answer, outcome in reversed(self._handed_in[name]):  # The latest is the likeliest to pass.
            key = answer.model_dump_json()
            if outcome is None and key not in on_data:
                if on_data and self._out_of_time(3):
                    return Outcome(doubt=f"The notebook checks {name} too often for each check to be judged.")
                on_data[key] = self._judged(answer)
            if (outcome := outcome or on_data[key]).passed:
                return outcome
            failures.append((cell, outcome))
        if not own_cells:
            return None  # Only the starter failed.
        shown = self._failure_to_show(name, failures, own_cells)
        doubt = next((outcome.doubt for _, outcome in failures if outcome.doubt), "")
        return shown and shown.model_copy(update={"doubt": doubt})

    def _failure_to_show(
        self, name: str, failures: Sequence[tuple[Cell | None, Outcome]], own_cells: Sequence[Cell]
    ) -> Outcome | None:
        """That of the learner's last attempt. `failures` has the latest first."""
        checked_in, at_that_check = next(((cell, one) for cell, one in failures if cell), (None, None))
        broken = [cell for cell in own_cells if cell in self._troubles]
        if broken and not (checked_in and checked_in >= broken[-1]):
            got, wanted = self._troubles[broken[-1]], "A cell that runs to its end"
            return Outcome.failed(Step(False, f"Reading `{name}`", got, wanted, probe="cell-runs"))
        if checked_in and checked_in >= own_cells[-1]:
            return at_that_check
        return failures[0][1] if failures else None
