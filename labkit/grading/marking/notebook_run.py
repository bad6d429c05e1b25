"""One run of a notebook's cells, and the rule by which its exercises pass.

An exercise passes if one of its `lab.check` calls does, or if its variable's final value does. For a
private check, only the final value counts. If none of them passes, the best share among them counts.

A function is judged at its call. Data is copied at its call and judged once the kernel has ended, so that
no server which a cell left running can replace one of the check's services.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import Any, NamedTuple

from labkit.course.exercises import Exercise
from labkit.course.trial import Step
from labkit.grading.intake.notebooks import Cell
from labkit.grading.marking.findings import ExerciseResult, Findings
from labkit.grading.marking.judge_client import JudgeClient
from labkit.grading.marking.learner_client import LearnerClient, SubmittedAnswer
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.process import WorkerProcess, WorkerStopped
from labkit.grading.text import readable

MAX_CHECKS = 200  # For each exercise. Later ones are ignored, and its final value still counts.


class _HandedIn(NamedTuple):
    cell: Cell | None  # None for the variable's final value.
    answer: SubmittedAnswer
    outcome: ExerciseResult | None  # None while it is not judged yet.


class NotebookRun:
    def __init__(
        self, exercises: Sequence[Exercise], start: Callable[[], WorkerProcess], setup: dict[str, Any],
        judge: JudgeClient, limits: Limits,
    ) -> None:  # fmt: skip
        self._exercises = {exercise.id: exercise for exercise in exercises}
        self._private, self._judge, self._limits = setup["private"], judge, limits
        self._kernel = LearnerClient(start, setup, limits, self._on_check)
        self._passed: dict[tuple[Cell, int], bool] = {}  # A replayed cell is not judged again.
        self._handed_in: dict[str, list[_HandedIn]] = defaultdict(list)
        self._cell_errors: dict[Cell, str] = {}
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
        errors = list(self._cell_errors.values())
        return Findings(outcomes=outcomes, errors=errors, faults=self._faults if lost else [])

    def _out_of_time(self, times: int) -> bool:
        return self._kernel.seconds + self._judge.seconds > times * self._limits.notebook_seconds

    def _run(self, cell: Cell) -> None:
        # Cells that may hold an answer get twice the notebook's time limit.
        times = 2 if any(map(cell.mentions, self._exercises)) else 1
        try:
            if self._out_of_time(times):
                allowed = times * self._limits.notebook_seconds
                raise WorkerStopped(f"was not run: the notebook had used up its {allowed:g} s")
            raised = self._kernel.run(cell)
        except WorkerStopped as stopped:
            self._cell_errors[cell] = f"{cell} {stopped}."
            return
        if raised is None:
            return
        kind, message = raised
        if kind == "StdinNotImplementedError":
            self._cell_errors[cell] = f"{cell} waited for input, and nobody is there to type."
        else:
            self._cell_errors[cell] = readable(f"{cell} raised {kind}{f': {message}' if message else '.'}")
        if kind.endswith(("ServiceError", "Timeout", "TimeoutError")):
            self._faults.append(f"{self._cell_errors[cell]} The machine may be the cause.")

    def _on_check(self, cell: Cell, number: int, answer: SubmittedAnswer) -> bool:
        if answer.exercise not in self._exercises or answer.exercise in self._private:
            return False
        if (cell, number) not in self._passed:
            if len(self._handed_in[answer.exercise]) >= MAX_CHECKS:
                return False
            if self._out_of_time(2):
                self._kernel.close()
                raise WorkerStopped("was stopped: its checks had used up the notebook's time")
            # The verdict that `lab.outcome` waits for only goes to the cell. It earns nothing.
            outcome = self._judged(answer) if answer.wants_verdict else self._take(cell, answer)
            self._passed[cell, number] = bool(outcome and outcome.passed)
        return self._passed[cell, number]

    def _take(self, cell: Cell | None, answer: SubmittedAnswer) -> ExerciseResult | None:
        outcome = self._judged(answer) if self._exercises[answer.exercise].is_code else None
        self._handed_in[answer.exercise].append(_HandedIn(cell, answer, outcome))
        return outcome

    def _take_final_value(self, name: str) -> None:
        with suppress(WorkerStopped):
            if answer := self._kernel.send({"variable": name}).check:
                self._take(None, answer.model_copy(update={"exercise": name}))
                # Only one value is judged, and the kernel does not get its verdict.
                if self._kernel.process and self._kernel.send({"passed": False}).check:
                    self._kernel.close()

    def _judged(self, answer: SubmittedAnswer) -> ExerciseResult:
        if answer.refused:
            return ExerciseResult.failed(answer.refused)
        return ExerciseResult.of(answer.exercise, self._judge.verdict(answer, self._kernel))

    def _outcome(self, name: str, own_cells: Sequence[Cell]) -> ExerciseResult | None:
        """`own_cells` are the changed cells that name the exercise. Returns None if it was not attempted."""
        failures: list[tuple[Cell | None, ExerciseResult]] = []
        on_data: dict[str, ExerciseResult] = {}
        for cell, answer, outcome in reversed(self._handed_in[name]):  # The latest is the likeliest to pass.
            key = answer.model_dump_json()
            if outcome is None and key not in on_data:
                if on_data and self._out_of_time(3):
                    doubt = f"The notebook checks {name} too often for each check to be judged."
                    return (_best_share(failures) or ExerciseResult()).model_copy(update={"doubt": doubt})
                on_data[key] = self._judged(answer)
            if (outcome := outcome or on_data[key]).passed:
                return outcome
            failures.append((cell, outcome))
        # Without a cell of the learner's own, only the starter failed.
        shown = self._failure_to_show(name, failures, own_cells) if own_cells else None
        if (best := _best_share(failures)) and not (shown and shown.credit == best.credit):
            shown = best
        doubt = next((outcome.doubt for _, outcome in failures if outcome.doubt), "")
        return shown and shown.model_copy(update={"doubt": doubt})

    def _failure_to_show(
        self, name: str, failures: Sequence[tuple[Cell | None, ExerciseResult]], own_cells: Sequence[Cell]
    ) -> ExerciseResult | None:
        """The failure of the learner's last attempt. `failures` has the latest first."""
        checked_in, at_that_check = next(((cell, one) for cell, one in failures if cell), (None, None))
        broken = [cell for cell in own_cells if cell in self._cell_errors]
        if broken and not (checked_in and checked_in >= broken[-1]):
            got, wanted = self._cell_errors[broken[-1]], "A cell that runs to its end"
            return ExerciseResult.failed(Step(False, f"Reading `{name}`", got, wanted, probe="cell-runs"))
        if checked_in and checked_in >= own_cells[-1]:
            return at_that_check
        return failures[0][1] if failures else None


def _best_share(failures: Sequence[tuple[Cell | None, ExerciseResult]]) -> ExerciseResult | None:
    return max((one for _, one in failures if one.credit), key=lambda one: one.credit, default=None)
