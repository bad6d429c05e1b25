"""The `lab` object of every notebook. It joins the lab's stack, predictions and checks."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from labkit.course import catalog
from labkit.course.exercises import Exercise, Verdict, judge
from labkit.course.hosting import capture_logs
from labkit.course.lab import Lab
from labkit.course.outcomes import exercise_outcome, prediction_outcome
from labkit.errors import LabError
from labkit.notebook import panels, saved
from labkit.notebook.checks import Checks
from labkit.notebook.kernel import around_each_cell, prepare_kernel
from labkit.notebook.lab_stack import LabStack
from labkit.notebook.ledger import Ledger
from labkit.notebook.passes import Passes
from labkit.notebook.predictions import Predictions


class Session(LabStack):
    # A grader sets this to make the session of the lab that it is marking.
    for_grader: ClassVar[Callable[[str, Mapping[str, Any] | None], "Session | None"] | None] = None
    _current: ClassVar["Session | None"] = None

    def __init__(self, lab: Lab, answers: Mapping[str, Any] | None, workspace: Path) -> None:
        self._lab, self._ledger = lab, Ledger(workspace, lab.id)
        self._predictions = Predictions(lab, self._ledger, answers)
        named = os.environ.get("JPY_SESSION_NAME")  # JupyterLab sets it, and other editors may not.
        self._notebook = Path(named) if named else None
        # A run that was given its answers does not change the workspace.
        self._passes = Passes(self._ledger, self._notebook, saving=not self._predictions.given)
        self._checks = Checks(lab, self._passes, self._predictions, self._judge)
        # A grader's subclass writes to these two.
        self._truths, self._last_verdicts = self._predictions.truths, self._checks.last_verdicts
        self._hints_shown: Counter[str] = Counter()
        if any(exercise.takes == "server" for exercise in lab.exercises):
            capture_logs()
        super().__init__(lab.stack, self._predictions.outputs.show)

    @classmethod
    def begin(cls, lab_id: str, answers: Mapping[str, Any] | None) -> "Session":
        prepare_kernel()
        graded = cls.for_grader(str(lab_id), answers) if cls.for_grader else None
        session = graded or cls(catalog.find(str(lab_id)).lab, answers, Path.cwd())
        if Session._current:
            Session._current.close()
        Session._current = session
        session._open()
        return session

    def ask(self, name: str) -> None:
        self._predictions.ask(name, partial(self.lock, name))

    def lock(self, name: str, answer: Any) -> None:
        """What the Lock button does. The first locked prediction stands."""
        self._predictions.lock(name, answer)
        self._checks.update_summary()

    def reveal(self, name: str, *evidence: Any) -> None:
        """Show what happened, once the prediction is locked. Until then the output holds no trace of it."""
        self._predictions.reveal(name, evidence)

    def check(self, name: str, answer: Any) -> None:
        self._checks.check(name, answer)

    def hint(self, name: str) -> None:
        """The next hint for an exercise."""
        hints = self._lab.exercise(name).hints or ["This exercise has no hints."]
        self._hints_shown[name] = number = min(self._hints_shown[name] + 1, len(hints))
        self._show(panels.hint_panel(hints, number))

    def progress(self) -> None:
        """Show a summary, which later locks and checks update."""
        self._checks.show_summary()

    def outcome(self, name: str) -> str:
        """How a prediction or exercise turned out in this run."""
        if name in self._last_verdicts:
            return exercise_outcome(self._last_verdicts[name])
        question, answers = self._lab.question(name), self._predictions.answers()
        if name not in answers or name not in self._truths:
            return "Not revealed yet"
        return prediction_outcome(question, answers[name], self._truths[name])

    def _open(self) -> None:
        self._read_saved_notebook()
        self._checks.drop_reset_answers()
        self._resources.enter_context(around_each_cell(self._checks.before_cell, self._checks.after_cell))
        self._show(panels.stack_panel(self.stack))

    def _judge(self, exercise: Exercise, answer: Any) -> Verdict:
        return judge(exercise, self.portable(exercise, answer))

    def _read_saved_notebook(self) -> None:
        if self._notebook is None:
            return
        try:
            notebook = saved.read_notebook(self._notebook)
        except LabError:
            return
        # A notebook that was moved without its ledger would otherwise lose its predictions on Run All.
        found = saved.predictions_in(notebook, self._lab.id)
        if found.keys() - self._predictions.locked().keys():
            self._ledger.lock(found)
        self._passes.forget_removed_cells()
        code = saved.code_cells(notebook["cells"])
        self._checks.history.sources = {cell.get("id", ""): saved.source_of(cell) for cell in code}
