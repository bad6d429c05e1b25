"""Asks questions, locks predictions and opens their reveals."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ipywidgets import VBox

from labkit.course.answers import parse_answers
from labkit.course.evidence import is_as_written, read_evidence
from labkit.course.lab import Lab
from labkit.notebook import panels
from labkit.notebook.ledger import Ledger, Prediction
from labkit.notebook.outputs import Outputs
from labkit.notebook.widgets import html_widget, question_form
from labkit.views import View

# For each question, the outputs that wait for its lock. They outlive a second run of the first cell.
_forms: dict[str, list[tuple[Any, VBox]]] = defaultdict(list)
_closed_reveals: dict[str, list[tuple[Any, VBox, Any, View]]] = defaultdict(list)


class Predictions:
    def __init__(self, lab: Lab, ledger: Ledger, answers: Mapping[str, Any] | None) -> None:
        self.given = {name: Prediction.now(answer) for name, answer in parse_answers(lab, answers).items()}
        self.truths: dict[str, Any] = {}
        self.truths_as_written: dict[str, Any] = {}  # Without those of requests that the learner changed.
        self.outputs = Outputs(lab.id, self.locked)
        self._lab, self._ledger = lab, ledger

    def locked(self) -> dict[str, Prediction]:
        return self.given | self._ledger.read().predictions

    def answers(self) -> dict[str, Any]:
        return {name: prediction.answer for name, prediction in self.locked().items()}

    def ask(self, name: str, on_lock: Callable[[Any], None]) -> None:
        question, answers = self._lab.question(name), self.answers()
        if name in answers:
            self.outputs.show(panels.locked_question(question, answers[name]))
        else:
            form = question_form(question, on_lock)
            _forms[name].append((self.outputs.show_widget(panels.open_question(question), form), form))

    def lock(self, name: str, answer: Any) -> None:
        question = self._lab.question(name)
        self._ledger.lock({name: Prediction.now(question.parse(answer))})
        first_answer = self.answers()[name]
        for handle, form in _forms.pop(name, []):
            self.outputs.replace(handle, form, panels.locked_question(question, first_answer))
        for handle, box, truth, evidence in _closed_reveals.pop(name, []):
            reveal = panels.open_reveal(
                question, first_answer, truth, evidence, self._as_written(name, truth)
            )
            self.outputs.replace(handle, box, reveal, observed={name: truth})

    def reveal(self, name: str, evidence: Sequence[Any]) -> None:
        question, answers = self._lab.question(name), self.answers()
        truth, view = read_evidence(question, evidence)
        self.truths[name] = truth
        if self._as_written(name, truth):
            self.truths_as_written[name] = truth
        if name in answers:
            reveal = panels.open_reveal(question, answers[name], truth, view, self._as_written(name, truth))
            self.outputs.show(reveal, observed={name: truth})
        else:
            box = VBox([html_widget(panels.CLOSED_REVEAL)])
            handle = self.outputs.show_widget(panels.CLOSED_REVEAL, box)
            _closed_reveals[name].append((handle, box, truth, view))

    def _as_written(self, name: str, truth: Any) -> bool:
        return is_as_written(self._lab, self._lab.question(name), truth)
