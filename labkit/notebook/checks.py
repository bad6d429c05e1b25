"""Checks exercises, and keeps the lab's summary up to date."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from typing import Any

from IPython.display import display

from labkit.course.exercises import Exercise, Verdict
from labkit.course.lab import Lab
from labkit.errors import LabError
from labkit.notebook import kernel, panels, progress
from labkit.notebook.history import CellHistory
from labkit.notebook.ledger import UNKNOWN_CELL
from labkit.notebook.passes import Passes
from labkit.notebook.predictions import Predictions
from labkit.notebook.saved import Role

# Each lab's resets as this kernel last saw them. They outlive a second run of the first cell.
_seen_resets: dict[str, dict[str, str]] = {}


class Checks:
    def __init__(
        self, lab: Lab, passes: Passes, predictions: Predictions, judge: Callable[[Exercise, Any], Verdict]
    ) -> None:
        self.last_verdicts: dict[str, bool] = {}
        self._lab, self._passes, self._predictions, self._judge = lab, passes, predictions, judge
        self.history = CellHistory()
        self._failed_values: dict[str, Any] = {}  # What the running cell has checked, by exercise.
        self._judged_variables: set[str] = set()
        self._outputs = predictions.outputs
        self._summary: Any = None  # Its display handle, once it is shown.

    def check(self, name: str, answer: Any) -> None:
        exercise = self._lab.exercise(name)
        verdict = self._judge(exercise, answer)
        if exercise.check is None and not verdict.steps:
            self._outputs.show(panels.handed_in(exercise))
            return
        self.last_verdicts[name] = verdict.passed
        if not verdict.fault:
            self._passes.note_check(name, kernel.running_cell()[0], verdict.passed, verdict.share)
            if not verdict.passed and answer is kernel.variables().get(name):
                self._passes.note_variable(name, passed=False)
                self._failed_values[name] = answer
        panel = panels.verdict_panel(exercise, verdict, self._passes.best_check(name))
        shares = {name: {UNKNOWN_CELL: verdict.share}} if verdict.share else {}
        self._outputs.show(panel, Role(shows=f"check:{name}", unfinished=not verdict.passed), shares=shares)
        self.update_summary()

    def show_summary(self) -> None:
        self._passes.forget_removed_cells()
        for exercise in self._lab.exercises:
            self._judge_variable(exercise)
        self._summary = display(self._summary_bundle(), raw=True, display_id=True)

    def update_summary(self) -> None:
        if self._summary is not None:
            self._summary.update(self._summary_bundle(), raw=True)

    def before_cell(self, source: str) -> None:
        """A pass ends when its cell runs again or is deleted, or when a cell that it reads is edited."""
        running, deleted = kernel.running_cell()
        self._failed_values.clear()
        outdated = [running, *self.history.note(running, source)] if running else []
        with suppress(LabError):  # The next lock or check reports a damaged ledger.
            self.drop_reset_answers()
            before = self._passes.cells
            self._passes.forget([*outdated, *deleted])
            if self._passes.cells != before:
                self.update_summary()

    def drop_reset_answers(self) -> None:
        """A reset takes an answer out of the notebook. Its variable would otherwise pass again."""
        resets = self._predictions.record().resets
        for name, _ in resets.items() - _seen_resets.get(self._lab.id, resets).items():
            kernel.variables().pop(name, None)
            self.last_verdicts.pop(name, None)
        _seen_resets[self._lab.id] = resets

    def after_cell(self, source: str) -> None:
        """A cell may give an answer a new value without checking it."""
        with suppress(LabError):
            for exercise in self._lab.exercises:
                name = exercise.id
                has_failed = name in self._failed_values and self._failed_values[
                    name
                ] is kernel.variables().get(name)
                if not has_failed and self.history.affects(source, name):
                    self._judge_variable(exercise)
                    self.update_summary()

    def _judge_variable(self, exercise: Exercise) -> None:
        """An exercise with no check that passed still earns what its variable does."""
        name, variables = exercise.id, kernel.variables()
        if name not in variables:
            if name in self._judged_variables:  # It was deleted. In a new kernel it may not be set yet.
                self._passes.note_variable(name, passed=False)
        elif exercise.check and self._passes.best_check(name) < 1:
            self._judged_variables.add(name)
            # The learner did not ask for this check, so it neither prints nor raises.
            with redirect_stdout(io.StringIO()), suppress(Exception):
                if not (verdict := self._judge(exercise, variables[name])).fault:
                    self._passes.note_variable(name, verdict.passed, verdict.share)

    def _summary_bundle(self) -> dict[str, Any]:
        return progress.summary(self._lab, self._predictions.record(), self._passes.earned)
