"""One run of a notebook's cells, and the rule by which its exercises pass.

An exercise passes if one of its `lab.check` calls does, or if its variable's final value does. For a
private check, only the final value counts.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any

from labkit.course.exercises import Exercise, Verdict
from labkit.course.trial import Step
from labkit.grading.intake.notebooks import Cell
from labkit.grading.marking.findings import Findings, Outcome
from labkit.grading.marking.judges import Judges
from labkit.grading.marking.kernel import Answer, Kernel
from labkit.grading.results import readable
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.watched import Stopped, Watched


class NotebookRun:
    def __init__(
        self, exercises: Sequence[Exercise], start: Callable[[], Watched], greeting: dict[str, Any],
        judges: Judges, limits: Limits,
    ) -> None:  # fmt: skip
        self._exercises: Mapping[str, Exercise] = {exercise.id: exercise for exercise in exercises}
        self._private, self._judges, self._limits = greeting["private"], judges, limits
        self._kernel = Kernel(start, greeting, limits, self._on_check)
        self._checks: dict[tuple[Cell, int], bool] = {}  # So that a replayed cell is not judged again.
        self._verdicts_on_data: dict[str, Verdict] = {}
        self._outcomes: dict[str, Outcome] = {}
        self._last_checked_in: dict[str, Cell] = {}
        self._troubles: dict[Cell, str] = {}
        self._faults: list[str] = []

    def findings(self, cells: Sequence[Cell], changed: Sequence[Cell]) -> Findings:
        """`changed` are the cells that differ from the handout's."""
        with closing(self._kernel):
            for cell in cells:
                self._run(cell)
            for name in self._exercises:
                self._conclude(name, [cell for cell in changed if cell.mentions(name)])
        lost = any(not outcome.passed for outcome in self._outcomes.values())
        troubles = list(self._troubles.values())
        return Findings(outcomes=self._outcomes, troubles=troubles, faults=self._faults if lost else [])

    @property
    def _seconds(self) -> float:
        return self._kernel.seconds + self._judges.seconds

    def _run(self, cell: Cell) -> None:
        # Past the notebook's time, cells that may hold an answer get as much again.
        allowed = self._limits.notebook_seconds * (2 if any(map(cell.mentions, self._exercises)) else 1)
        try:
            if self._seconds > allowed:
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
        if (cell, number) not in self._checks:
            if self._seconds > 2 * self._limits.notebook_seconds:
                self._kernel.close()
                raise Stopped("was stopped: its checks had used up the notebook's time")
            outcome = self._judge(answer)
            self._checks[cell, number], self._last_checked_in[answer.exercise] = outcome.passed, cell
            self._note(answer.exercise, outcome)
        return self._checks[cell, number]

    def _judge(self, answer: Answer) -> Outcome:
        name = answer.exercise
        if answer.refused:
            return Outcome.failed(answer.refused)
        if self._exercises[name].takes == "function":
            return Outcome.of(name, self._judges.verdict(answer, self._kernel))
        key = json.dumps([name, answer.data])
        if key not in self._verdicts_on_data:
            self._verdicts_on_data[key] = self._judges.verdict(answer, None)
        return Outcome.of(name, self._verdicts_on_data[key])

    def _note(self, name: str, outcome: Outcome) -> None:
        """A pass stands. Among failures the last is shown, and an earlier one's doubt is kept."""
        earlier = self._outcomes.get(name, Outcome())
        if not earlier.passed:
            doubt = outcome.doubt or ("" if outcome.passed else earlier.doubt)
            self._outcomes[name] = outcome.model_copy(update={"doubt": doubt})

    def _conclude(self, name: str, own_cells: Sequence[Cell]) -> None:
        """`own_cells` are the changed cells that name the exercise."""
        at_a_check = self._outcomes.get(name, Outcome())
        if at_a_check.passed:
            return
        if final := self._final_value(name):
            self._note(name, final)
        outcome = self._outcomes.get(name, Outcome())
        if outcome.passed:
            return
        broken = [cell for cell in own_cells if cell in self._troubles]
        checked_in = self._last_checked_in.get(name)
        if not own_cells:
            self._outcomes.pop(name, None)  # Only the starter failed.
        elif broken and not (checked_in and checked_in >= broken[-1]):
            got, wanted = self._troubles[broken[-1]], "A cell that runs to its end"
            self._note(name, Outcome.failed(Step(False, f"Reading `{name}`", got, wanted, probe="cell-runs")))
        elif at_a_check.failure and checked_in and checked_in >= own_cells[-1]:
            self._note(name, at_a_check)  # The learner's last word was this check, not the variable.

    def _final_value(self, name: str) -> Outcome | None:
        with suppress(Stopped):
            answer = self._kernel.send({"variable": name}).check
            if answer is None:
                return None
            outcome = self._judge(answer.model_copy(update={"exercise": name}))
            with suppress(Stopped):
                if self._kernel.process and self._kernel.send({"passed": False}).check:
                    self._kernel.close()  # One value is judged, and its verdict is not told.
            return outcome
        return None
