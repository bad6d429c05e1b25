"""Runs a learner's cells in a kernel. The grader takes only answers from here, never verdicts."""

import base64
import os
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from labkit.course.evidence import truth_of
from labkit.course.exercises import Exercise, type_failure
from labkit.course.questions import Question, Sentence
from labkit.course.trial import AnswerRaised
from labkit.grading.labs import load_lab
from labkit.grading.reveals import reveal_of
from labkit.grading.worker.ipython_kernel import KernelClient, new_kernel
from labkit.notebook import kernel
from labkit.notebook.server_files import SERVER_PORT
from labkit.notebook.session import Session
from labkit.views.base import shorten

AskGrader = Callable[[dict[str, Any]], dict[str, Any]]  # Sends the grader a message, and returns its reply.


class LearnerWorker:
    def __init__(
        self, exchange: AskGrader, lab: dict[str, str], files: dict[str, str], private: list[str],
        solved: bool = False, draws: bool = False,
    ) -> None:  # fmt: skip
        """`private` names the exercises whose check only the instructor has.

        The reveals of a `solved` edition are kept for the debrief. With `draws`, so are their views.
        """
        os.chdir(tempfile.mkdtemp(prefix="work"))
        for name, content in files.items():
            with suppress(OSError, ValueError):  # This system may not allow the name.
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_bytes(base64.b64decode(content))
        self.lab, self.private = load_lab(lab), private
        self.observed: dict[str, Any] = {}
        self._solved, self._draws = solved, draws
        self._reveals: dict[str, Any] = {}
        self._exchange = exchange
        self._channel_lock = threading.RLock()  # Only its holder may talk to the grader.
        self._checking = False
        self._latest: Session | None = None
        self._app = new_kernel()
        kernel.bypass_proxy_for_loopback()
        Session.for_grader = self._session

    def serve(self) -> None:
        threading.Thread(target=self._answer_requests, daemon=True).start()
        self._app.start()

    def keep_reveal(self, question: Question, truth: Any, evidence: Sequence[Any]) -> None:
        """The view is drawn now, because a later cell may change the evidence."""
        if self._solved and not isinstance(question, Sentence):
            with suppress(ValueError):  # The lab wrote an option or an explanation that is not text.
                reveal = reveal_of(question, truth, evidence if self._draws else None)
                self._reveals[question.id] = reveal.model_dump()

    def hand_in(self, exercise: Exercise, answer: Any, wants_verdict: bool = False) -> bool:
        """The judge calls a function from here, at once. Data is judged later, unless `wants_verdict`."""
        with self._channel_lock:
            if self._checking:  # The function that is being judged has called `lab.check` itself.
                return False
            self._checking = True
            answer = self._latest.portable(exercise, answer) if self._latest else answer
            try:
                check = {"exercise": exercise.id, "wants_verdict": wants_verdict}
                request = self._exchange({"check": check | _serialised(exercise, answer)})
                with exercise.for_calls(answer) as function:
                    while "call" in request:
                        request = self._exchange(_called(exercise, function, request["call"]))
                return bool(request["passed"])
            finally:
                self._checking = False

    def _session(self, lab_id: str, answers: Mapping[str, Any] | None) -> Session | None:
        if lab_id != self.lab.id:
            return None
        self._latest = GradedSession(self, answers)
        return self._latest

    def _answer_requests(self) -> None:
        try:
            client, reply = KernelClient(self._app), dict[str, Any]()
            while True:
                with self._channel_lock:
                    request = self._exchange(reply)
                reply = self._reply_to(request, client)
        finally:
            os._exit(1)

    def _reply_to(self, request: dict[str, Any], client: KernelClient) -> dict[str, Any]:
        if "cell" in request:
            reply = client.execute(request["cell"])
            if any(item["source"] == "ask_exit" for item in reply.get("payload", [])):
                raise SystemExit
            failed = reply["status"] != "ok"
            return {"raised": [reply["ename"][:100], shorten(reply["evalue"], 1000)]} if failed else {}
        if "variable" in request:
            self._hand_in_variable(self.lab.exercise(request["variable"]), client)
            return {}
        return {"observed": self.observed, "reveals": self._reveals}

    def _hand_in_variable(self, exercise: Exercise, client: KernelClient) -> None:
        """Uses one more cell, so that a function is called in the kernel's own thread."""
        variables = kernel.variables()
        if exercise.id in variables:
            variables["_labkit_hand_in"] = lambda: self.hand_in(exercise, variables[exercise.id])
            client.execute("_labkit_hand_in()", silent=True)


class GradedSession(Session):
    """The `lab` object under the grader. It draws nothing, and a judge elsewhere does its checks."""

    def __init__(self, learner: LearnerWorker, answers: Mapping[str, Any] | None) -> None:
        super().__init__(learner.lab, answers, Path.cwd())
        self._learner = learner
        self._waiting: dict[int, Callable[[], Any]] = {}
        self._served: dict[int, Any] = {}
        self._not_judged: dict[str, Any] = {}  # The data of each exercise's latest check.

    def ask(self, name: str) -> None:
        self._lab.question(name)

    def reveal(self, name: str, *evidence: Any) -> None:
        question = self._lab.question(name)
        self._learner.observed[name] = self._truths[name] = truth = truth_of(question, evidence)
        self._learner.keep_reveal(question, truth, evidence)

    def check(self, name: str, answer: Any) -> None:
        exercise = self._lab.exercise(name)
        if name in self._learner.private or exercise.check is None:
            super().check(name, answer)  # It earns nothing here: only the variable's final value counts.
        else:
            self._last_verdicts[name] = self._learner.hand_in(exercise, answer)
            self._not_judged.pop(name, None)
            if not exercise.is_code and not type_failure(exercise, answer):
                self._not_judged[name] = exercise.as_json(answer)

    def outcome(self, name: str) -> str:
        if name in self._not_judged:
            data = self._not_judged.pop(name)
            self._last_verdicts[name] = self._learner.hand_in(
                self._lab.exercise(name), data, wants_verdict=True
            )
        return super().outcome(name)

    def serve(self, make_app: Callable[..., Any], *arguments: Any, port: int = SERVER_PORT) -> Any:
        """Most cells never call the server that they start, so it waits until something needs a stack."""
        if "stack" in vars(self):
            return super().serve(make_app, *arguments, port=port)
        self._waiting[port] = partial(super().serve, make_app, *arguments, port=port)
        return _NotStartedYet(lambda: self.stack and self._served[port])

    def _on_stack_started(self) -> None:
        while self._waiting:
            with suppress(Exception):  # In Jupyter, only the cell that serves it would raise.
                port, start = self._waiting.popitem()
                self._served[port] = start()

    def progress(self) -> None:
        pass

    def _open(self) -> None:
        """The stack then starts only if a cell uses it."""


class _NotStartedYet:
    def __init__(self, start: Callable[[], Any]) -> None:
        self._start = start

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._start(), name)


def _serialised(exercise: Exercise, answer: Any) -> dict[str, Any]:
    if failure := type_failure(exercise, answer):
        return {"refused": asdict(failure)}
    return {} if exercise.is_code else {"data": exercise.as_json(answer)}


def _called(exercise: Exercise, function: Callable[..., Any], arguments: list[Any]) -> dict[str, Any]:
    try:
        return {"returned": exercise.call(function, arguments)}
    except AnswerRaised as error:
        return {"raised": [error.kind[:100], shorten(error.message, 1000)], "where": error.where}
    except KeyboardInterrupt:  # Nobody presses Stop here, so the function raised it.
        return {"raised": ["KeyboardInterrupt", ""]}
