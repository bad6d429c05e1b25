"""Asks questions, locks predictions and opens their reveals."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from IPython.display import display
from ipywidgets import VBox

from labkit.course.answers import parse_answers
from labkit.course.evidence import is_as_written, read_evidence
from labkit.course.lab import Lab
from labkit.errors import LabError
from labkit.notebook import panels, progress
from labkit.notebook.ledger import Ledger, Prediction, Record
from labkit.notebook.outputs import Outputs, Waiting
from labkit.notebook.saved import Role
from labkit.notebook.widgets import html_widget, question_form
from labkit.views import View

# For each question, the outputs that wait for its lock. They outlive a second run of the first cell.
_forms: dict[str, list[Waiting]] = defaultdict(list)
_closed_reveals: dict[str, list[tuple[Waiting, Any, View]]] = defaultdict(list)


class Predictions:
    def __init__(self, lab: Lab, ledger: Ledger, answers: Mapping[str, Any] | None) -> None:
        self.given = {name: Prediction.now(answer) for name, answer in parse_answers(lab, answers).items()}
        self.truths: dict[str, Any] = {}
        self.outputs = Outputs(lab.id, self.locked)
        self._lab, self._ledger = lab, ledger
        self._observed_unsaved: dict[str, Any] = {}

    def record(self) -> Record:
        """The ledger, with what a run that was given its answers keeps out of it."""
        record = self._ledger.read()
        record.predictions = self.given | record.predictions
        record.observed |= self._observed_unsaved
        return record

    def locked(self) -> dict[str, Prediction]:
        return self.record().predictions

    def answers(self) -> dict[str, Any]:
        return {name: prediction.answer for name, prediction in self.locked().items()}

    def ask(self, name: str, on_lock: Callable[[Any], None]) -> None:
        question, record = self._lab.question(name), self.record()
        if name in record.predictions:
            display(progress.locked_question(self._lab, record, name), raw=True)
        else:
            fallback, form = panels.open_question(question), question_form(question, on_lock)
            _forms[name].append(self.outputs.show_until_locked(fallback, form, f"question:{name}"))

    def lock(self, name: str, answer: Any) -> None:
        self._ledger.lock({name: Prediction.now(self._lab.question(name).parse(answer))})
        for form in _forms.pop(name, []):
            form.replace(progress.locked_question(self._lab, self.record(), name))
        for closed, truth, evidence in _closed_reveals.pop(name, []):
            reveal = self._open(name, truth, evidence)
            closed.replace(self.outputs.bundle(reveal, Role(shows=f"reveal:{name}"), observed={name: truth}))

    def reveal(self, name: str, evidence: Sequence[Any]) -> None:
        truth, view = read_evidence(self._lab.question(name), evidence)
        self.truths[name] = truth
        if name in self.locked():
            self.outputs.show(self._open(name, truth, view), observed={name: truth})
        else:
            box = VBox([html_widget(panels.CLOSED_REVEAL)])
            closed = self.outputs.show_until_locked(panels.CLOSED_REVEAL, box, f"reveal:{name}")
            _closed_reveals[name].append((closed, truth, view))

    def _open(self, name: str, truth: Any, evidence: View) -> View:
        question = self._lab.question(name)
        as_written = is_as_written(self._lab, question, truth)
        if as_written and self.given:
            self._observed_unsaved[name] = truth
        elif as_written:
            with suppress(LabError):  # The reveal also opens in a folder that can only be read.
                self._ledger.note_observed(name, truth)
        return panels.open_reveal(question, self.answers()[name], truth, evidence, as_written)
