"""The `lab` object of review.ipynb. Its form and its `lock` are two ways to give the same answer."""

from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as widgets
from IPython.display import display

from labkit import views
from labkit.errors import LabError, unknown
from labkit.notebook.kernel import prepare_kernel
from labkit.notebook.outputs import WIDGET_MIME
from labkit.notebook.panels import open_question
from labkit.notebook.saved import RECORD_MIME
from labkit.notebook.widgets import html_widget, question_form
from labkit.review import panels, runner
from labkit.review.agenda import Turn, agenda_of
from labkit.review.queue import Queue
from labkit.views import View
from stack.support.errors import StackError


class Review:
    def __init__(self, workspace: Path | None = None) -> None:
        prepare_kernel()
        self._workspace = workspace or Path.cwd()

    def ask(self) -> None:
        """Show the next question."""
        agenda = agenda_of(self._workspace)
        view = panels.status(agenda)
        if not agenda.turns:
            display(view)
            return
        turn = agenda.turns[0]
        view += panels.origin(turn) + open_question(turn.variant.question) + panels.request(turn)
        # JupyterLab offers to resume a form whose kernel is gone only if its output has a record.
        live = {WIDGET_MIME: _Form(self._workspace).box.get_view_spec(), RECORD_MIME: {}}
        display(view.bundle() | live, raw=True)

    def lock(self, name: str, answer: Any) -> None:
        """What the Lock button does. It then shows the next question."""
        display(_try_out(self._workspace, self._turn(name), answer))
        self.ask()

    def skip(self, name: str) -> None:
        """Send a question behind the others, and show the next."""
        Queue(self._workspace).note(self._turn(name).mistake, None)
        self.ask()

    def _turn(self, name: str) -> Turn:
        turns = {turn.mistake.question_id: turn for turn in agenda_of(self._workspace).turns}
        if not turns:
            raise LabError("No question is waiting.")
        if name not in turns:
            raise unknown("waiting question called", name, turns)
        return turns[name]


def _try_out(workspace: Path, turn: Turn, raw: Any) -> View:
    """Runs the request and notes the result. If it is stopped or fails, nothing is noted."""
    question, mistake = turn.variant.question, turn.mistake
    answer = question.parse(raw)
    if (mistake, turn.tries) not in [(one.mistake, one.tries) for one in agenda_of(workspace).turns]:
        raise LabError("This question has been answered, or its lab was reset. Go on to the next.")
    try:
        truth, evidence = runner.observe(workspace, mistake.entry.id, mistake.question_id, turn.number)
    except KeyboardInterrupt:
        raise LabError("Stopped, so your answer was not counted. Lock it again when you like.") from None
    except LabError as error:
        raise LabError(f"The request did not run, so your answer was not counted. {error}") from None
    if not question.offers(truth):
        raise LabError(f"The outcome is not among the options, so your answer was not counted: {truth}")
    Queue(workspace).note(mistake, question.matches(answer, truth))
    return panels.result(turn, answer, truth, evidence)


class _Form:
    """Its one button is never redrawn and stands first, so the keyboard's focus always has a place."""

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._asking: Turn | None = None
        self._status, self._body = widgets.HTML(), widgets.VBox()
        self._button = widgets.Button()
        self._button.on_click(lambda button: self._go_on())
        self.box = widgets.VBox([self._status, self._button, self._body])
        self._go_on()

    def _go_on(self) -> None:
        try:
            if self._asking:
                Queue(self._workspace).note(self._asking.mistake, None)
            agenda = agenda_of(self._workspace)
        except StackError as error:  # ipywidgets would only log it, where no learner looks.
            self._say(views.text(f"⚠ {error}"))
            return
        self._say(panels.status(agenda))
        self._asking = turn = next(iter(agenda.turns), None)
        self._button.description = "Skip for now" if turn else "Check for more"
        self._button.button_style = ""
        if turn is None:
            self._body.children = []
            return
        waiting = widgets.HTML()
        form = question_form(turn.variant.question, partial(self._lock, turn, waiting))
        self._body.children = [
            html_widget(panels.origin(turn)),
            form,
            waiting,
            html_widget(panels.request(turn)),
        ]

    def _lock(self, turn: Turn, waiting: widgets.HTML, answer: Any) -> None:
        waiting.value = _announced(views.text("Starting the lab's servers, and sending the request…"))
        self._button.disabled = True  # A click would wait for the kernel, and then hide the result.
        try:
            result = _try_out(self._workspace, turn, answer)
        finally:
            waiting.value, self._button.disabled = "", False
        self._asking, agenda = None, agenda_of(self._workspace)
        self._say(panels.status(agenda))
        self._body.children = [widgets.HTML(_announced(result))]
        self._button.description = "Next question" if agenda.turns else "Check for more"
        self._button.button_style = "primary" if agenda.turns else ""
        self._button.focus()

    def _say(self, view: View) -> None:
        self._status.value = _announced(view)


def _announced(view: View) -> str:
    return f'<div role="status">{view._repr_html_()}</div>'
