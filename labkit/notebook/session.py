"""The `lab` object of every notebook."""

import io
import json
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, redirect_stdout, suppress
from functools import cached_property, partial
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar

import httpx
from IPython.display import DisplayHandle, display

from labkit import views
from labkit.course import catalog
from labkit.course.answers import parse_answers
from labkit.course.evidence import read_evidence
from labkit.course.exercises import Exercise, judge, type_failure
from labkit.course.lab import Lab
from labkit.course.outcomes import exercise_outcome, prediction_outcome
from labkit.errors import LabError
from labkit.notebook import kernel, panels, saved
from labkit.notebook.kernel import prepare_kernel
from labkit.notebook.ledger import Ledger, Prediction, Record
from labkit.notebook.passes import VARIABLE, Passes
from labkit.notebook.widgets import holder, html_widget, question_form
from labkit.observe import database, telemetry
from labkit.observe.traffic import Traffic, recording
from labkit.views import View
from labkit.wire.client import client_for
from stack.launcher import Stack

if TYPE_CHECKING:
    import pandas
    from ipywidgets import VBox


class Session:
    # A grader sets this to make the session of the lab that it is marking.
    for_grader: ClassVar[Callable[[str, Mapping[str, Any] | None], "Session | None"] | None] = None
    _current: ClassVar["Session | None"] = None
    # For each question, the outputs that wait for its lock. They outlive a second run of the first cell.
    _forms: ClassVar[dict[str, list[tuple[DisplayHandle, "VBox"]]]] = defaultdict(list)
    _closed_reveals: ClassVar[dict[str, list[tuple[DisplayHandle, "VBox", Any, View]]]] = defaultdict(list)

    def __init__(self, lab: Lab, answers: Mapping[str, Any] | None, workspace: Path) -> None:
        self._lab = lab
        self._given = {name: Prediction.now(answer) for name, answer in parse_answers(lab, answers).items()}
        self._ledger = Ledger(workspace, lab.id)
        self._truths: dict[str, Any] = {}
        self._last_verdicts: dict[str, bool] = {}
        # A run that was handed its answers leaves the workspace as it found it.
        self._passes = Passes(self._ledger, saving=not self._given)
        self._hints_shown: Counter[str] = Counter()
        self._progress: Any = None  # The handle of the summary, once it is shown.
        self._resources = ExitStack()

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

    def close(self) -> None:
        self._resources.close()

    @cached_property
    def stack(self) -> Stack:
        return self._resources.enter_context(Stack(**{"free_ports": False, **self._lab.stack}))

    @cached_property
    def http(self) -> httpx.Client:
        """An ordinary httpx client, which also says why when a service has died."""
        client = self._resources.enter_context(client_for(self.stack))
        client.event_hooks["request"].append(lambda request: self._report_deaths())
        client.event_hooks["response"].append(lambda response: self._report_deaths())
        return client

    @cached_property
    def urls(self) -> Any:
        """Each listener's origin as an attribute: `urls.gateway_a2a`."""
        return _Urls(self)

    def recording(self) -> AbstractContextManager[Traffic]:
        return recording(self.stack, self.http)

    def query(self, sql: str, *parameters: Any) -> "pandas.DataFrame":
        return database.query(self.stack, sql, *parameters)

    def metrics(self) -> "pandas.DataFrame":
        return telemetry.metrics(self.stack)

    def logs(self) -> "pandas.DataFrame":
        return telemetry.logs(self.stack)

    def spans(self, trace_id: str | None = None) -> "pandas.DataFrame":
        return telemetry.spans(self.stack, trace_id)

    def ask(self, name: str) -> None:
        question, answers = self._lab.question(name), self._answers()
        if name in answers:
            self._show(panels.locked_question(question, answers[name]))
        else:
            form = question_form(question, partial(self.lock, name))
            self._forms[name].append((self._show(panels.open_question(question), form), form))

    def lock(self, name: str, answer: Any) -> None:
        """What the Lock button does. The first locked prediction stands."""
        question = self._lab.question(name)
        self._ledger.lock({name: Prediction.now(question.parse(answer))})
        standing = self._answers()[name]
        for handle, form in self._forms.pop(name, []):
            self._replace(handle, form, panels.locked_question(question, standing))
        for handle, box, truth, evidence in self._closed_reveals.pop(name, []):
            self._replace(handle, box, panels.open_reveal(question, standing, truth, evidence), {name: truth})
        self._update_progress()

    def reveal(self, name: str, *evidence: Any) -> None:
        """Show what happened, once the prediction is locked. Until then the output holds no trace of it."""
        question, answers = self._lab.question(name), self._answers()
        truth, view = read_evidence(question, evidence)
        self._truths[name] = truth
        if name in answers:
            self._show(panels.open_reveal(question, answers[name], truth, view), observed={name: truth})
        else:
            box = holder(panels.closed_reveal())
            self._closed_reveals[name].append((self._show(panels.closed_reveal(), box), box, truth, view))

    def check(self, name: str, answer: Any) -> None:
        exercise = self._lab.exercise(name)
        verdict = judge(exercise, self.portable(exercise, answer))
        if exercise.check is None and not verdict.steps:
            note = views.text("Your instructor marks this one. Save the notebook before you submit it.")
            self._show(views.card(f"Handed in: {exercise.title}", note))
            return
        self._last_verdicts[name] = verdict.passed
        if not verdict.fault:
            self._passes.note_check(name, kernel.running_cell()[0], verdict.passed)
        elsewhere = bool(self._passes.places.get(name, set()) - {VARIABLE})
        self._show(panels.verdict_panel(exercise, verdict, elsewhere))
        self._update_progress()

    def portable(self, exercise: Exercise, answer: Any) -> Any:
        """An address from `urls` has this stack's port. With the course's, it means the same in any stack."""
        if exercise.takes == "function" or "stack" not in vars(self) or type_failure(exercise, answer):
            return answer
        return json.loads(self.stack.with_course_ports(json.dumps(exercise.as_json(answer))))

    def hint(self, name: str) -> None:
        """The next hint for an exercise."""
        hints = self._lab.exercise(name).hints or ["This exercise has no hints."]
        self._hints_shown[name] = number = min(self._hints_shown[name] + 1, len(hints))
        self._show(views.card(f"Hint {number} of {len(hints)}", views.prose(hints[number - 1])))

    def progress(self) -> None:
        """A summary that keeps up with later locks and checks."""
        for exercise in self._lab.exercises:
            self._judge_variable(exercise)
        self._progress = display(self._progress_bundle(), raw=True, display_id=True)

    def outcome(self, name: str) -> str:
        """How a prediction or exercise turned out in this run."""
        if name in self._last_verdicts:
            return exercise_outcome(self._last_verdicts[name])
        question, answers = self._lab.question(name), self._answers()
        if name not in answers or name not in self._truths:
            return "Not revealed yet"
        return prediction_outcome(question, answers[name], self._truths[name])

    def _open(self) -> None:
        self._read_saved_notebook()
        self._resources.enter_context(kernel.around_each_cell(self._before_cell, self._after_cell))
        self._show(panels.stack_panel(self.stack))

    def _before_cell(self) -> None:
        """A cell that runs again, or was deleted, no longer holds the pass that it once made."""
        running, deleted = kernel.running_cell()
        with suppress(LabError):  # The next lock or check reports a damaged ledger.
            before = self._passes.places
            self._passes.forget([running or "", *deleted])
            if self._passes.places != before:
                self._update_progress()

    def _after_cell(self, source: str) -> None:
        with suppress(LabError):
            for exercise in self._lab.exercises:
                if exercise.id in source and self._passes.places.get(exercise.id) == {VARIABLE}:
                    self._judge_variable(exercise)
                    self._update_progress()

    def _judge_variable(self, exercise: Exercise) -> None:
        """An exercise with no check that passed still earns its points if its variable passes."""
        checked = self._passes.places.get(exercise.id, set()) - {VARIABLE}
        if exercise.check and not checked and exercise.id in kernel.variables():
            with redirect_stdout(io.StringIO()):
                verdict = judge(exercise, self.portable(exercise, kernel.variables()[exercise.id]))
            if not verdict.fault:
                self._passes.note_variable(exercise.id, verdict.passed)

    def _progress_bundle(self) -> dict[str, Any]:
        passed = sorted(self._passes.places)
        panel = panels.progress_panel(self._lab, self._answers(), self._truths, passed)
        return self._bundle(panel, None, passed)

    def _update_progress(self) -> None:
        if self._progress is not None:
            self._progress.update(self._progress_bundle(), raw=True)

    def _predictions(self) -> dict[str, Prediction]:
        return self._given | self._ledger.read().predictions

    def _answers(self) -> dict[str, Any]:
        return {name: prediction.answer for name, prediction in self._predictions().items()}

    def _read_saved_notebook(self) -> None:
        try:
            notebook = saved.read_notebook(Path(os.environ["JPY_SESSION_NAME"]))
        except (KeyError, LabError):
            return
        # A notebook that was moved without its ledger would otherwise lose its predictions on Run All.
        found = saved.predictions_in(notebook, self._lab.id)
        if found.keys() - self._predictions().keys():
            self._ledger.lock(found)
        self._passes.keep_only(
            [cell.get("id") for cell in notebook["cells"] if cell.get("cell_type") == "code"]
        )

    def _report_deaths(self) -> None:
        for cause in self.stack.reap():
            remedy = views.prose("`lab.stack.reset()` starts it again.")
            self._show(views.card("⚠ A service died", views.code(cause) + remedy, "bad"))

    def _bundle(
        self, view: View, observed: dict[str, Any] | None, passed: Sequence[str] = ()
    ) -> dict[str, Any]:
        # Every output carries every prediction, so that deleting a cell loses none.
        record = Record(
            lab=self._lab.id, predictions=self._predictions(), observed=observed or {}, passed=list(passed)
        )
        return view.bundle() | {saved.RECORD_MIME: record.model_dump(mode="json")}

    def _show(self, view: View, widget: "VBox | None" = None, observed: dict[str, Any] | None = None) -> Any:
        bundle = self._bundle(view, observed)
        if widget is None:
            return display(bundle, raw=True)
        return display(widget._repr_mimebundle_() | bundle, raw=True, display_id=True)

    def _replace(
        self, handle: Any, widget: "VBox", view: View, observed: dict[str, Any] | None = None
    ) -> None:
        # The handle reaches the saved file. After a page reload, only the widget still reaches the screen.
        widget.remove_class("lk-question").children = [html_widget(view)]
        if handle is not None:
            handle.update(self._bundle(view, observed), raw=True)


class _Urls:
    """Looks each origin up when it is used, because a new config can turn http into https."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def __getattr__(self, key: str) -> str:
        if key.startswith("_"):
            raise AttributeError(key)
        if key not in self._session.stack.urls:
            raise AttributeError(f"No listener {key!r} is up. There are: {', '.join(self.__dir__())}.")
        return self._session.stack.urls[key]

    def __dir__(self) -> list[str]:
        return list(self._session.stack.urls)

    def __repr__(self) -> str:
        return repr(SimpleNamespace(**self._session.stack.urls))
