"""Runs one notebook's cells, and has each answer that they hand in judged in another process."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import BaseModel

from labkit.course.exercises import Verdict
from labkit.course.trial import Step
from labkit.grading.intake.notebooks import Cell
from labkit.grading.marking.kernel import Answer, Kernel, greeted
from labkit.grading.marking.plan import Handout
from labkit.grading.results import readable
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.watched import Stopped, Watched

MAX_JUDGED_IN_PLACE = 5
# An HTTP client times out by the wall clock, so this failure may be a busy machine's and not the answer's.
_TIMED_OUT = re.compile(r"^It raised (Connect|Read|Write|Pool)Timeout|^No answer: .*(Timeout|timed out)")


class Outcome(BaseModel):
    passed: bool = False
    failure: Step | None = None
    doubt: str = ""  # Why a person should look at this one.


class Findings(BaseModel):
    outcomes: dict[str, Outcome] = {}  # Only for the exercises that were attempted.
    troubles: list[str] = []

    @property
    def doubts(self) -> list[str]:
        return [outcome.doubt for outcome in self.outcomes.values() if outcome.doubt]


class Examination:
    def __init__(
        self, kernel: Kernel, start: Callable[[], Watched], greeting: dict[str, Any], limits: Limits
    ) -> None:
        self._kernel, self._start, self._greeting, self._limits = kernel, start, greeting, limits
        self._judge: Watched | None = None
        self._outcomes: dict[str, Outcome] = {}
        self._waiting: dict[str, Answer] = {}
        self._judged: Counter[str] = Counter()
        self._troubles: dict[Cell, str] = {}
        self._handed_in_by: dict[str, Cell] = {}

    def conduct(self, cells: Sequence[Cell], handout: Handout, exercises: Sequence[str]) -> Findings:
        try:
            # A cell that was moved above what it needs gets a second turn.
            early = [cell for cell in cells if self._run(cell, handout, exercises) == "NameError"]
            for cell in (cell for cell in early if cell.source not in handout.starters):
                self._troubles.pop(cell, None)
                self._run(cell, handout, exercises)
            self._take_variables([name for name in exercises if name not in self._outcomes | self._waiting])
            for name, answer in sorted(self._waiting.items(), key=lambda item: not item[1].function):
                if not answer.function:
                    self._kernel.close()  # So that nothing a cell left running can reach the trial.
                self._outcomes[name] = self._outcome(name, answer)
        finally:
            self._kernel.close()
            self._dismiss_judge()
        for name in exercises:
            theirs = [cell for cell in cells if cell.source not in handout.sources and cell.mentions(name)]
            broken = [self._troubles[cell] for cell in theirs if cell in self._troubles]
            if broken and name not in self._outcomes:
                self._outcomes[name] = _failed(f"Reading `{name}`", broken[-1], "A cell that runs to its end")
            elif not theirs and not self._outcomes.get(name, Outcome()).passed:
                self._outcomes.pop(name, None)  # It was only the starter that failed.
        return Findings(outcomes=self._outcomes, troubles=[self._troubles[c] for c in sorted(self._troubles)])

    def _run(self, cell: Cell, handout: Handout, exercises: Sequence[str]) -> str | None:
        """Returns the name of the exception that the cell raised."""
        # Past the notebook's time, cells that may hold an answer get as much again.
        allowed = self._limits.notebook_seconds * (1 + any(cell.mentions(name) for name in exercises))
        if self._kernel.seconds > allowed:
            self._troubles[cell] = f"{cell} was not run: the notebook had used up its {allowed:g} s."
            return None
        try:
            reply = self._kernel.run(cell)
        except Stopped as stopped:
            self._troubles[cell] = f"{cell} {stopped}."
            return None
        if cell.source not in handout.starters:
            for name in filter(reply.answers.__contains__, exercises):
                self._handed_in_by[name] = cell
                self._hand_in(name, reply.answers[name])
        if reply.raised is None:
            return None
        kind, message = reply.raised
        what = "waited for input, and nobody is there to type" if kind == "EOFError" else f"raised {kind}"
        self._troubles[cell] = readable(
            f"{cell} {what}{f': {message}' if message and kind != 'EOFError' else '.'}"
        )
        return kind

    def _hand_in(self, name: str, answer: Answer) -> None:
        """The last answer stands. A function is judged at once, as a later cell may change its globals."""
        self._waiting[name] = answer
        if answer.function and self._judged[name] < MAX_JUDGED_IN_PLACE:
            self._judged[name] += 1
            outcome = self._outcomes[name] = self._outcome(name, answer)
            if not (outcome.failure and "NameError" in outcome.failure.got):  # Else it may be defined below.
                del self._waiting[name]

    def _take_variables(self, names: list[str]) -> None:
        """Where the call to `lab.check` is gone, the variable named as the exercise is the answer."""
        try:
            found = self._kernel.ask("variables", names=names).answers if names else {}
        except Stopped:
            return
        self._waiting |= {name: found[name] for name in names if name in found}

    def _outcome(self, name: str, answer: Answer) -> Outcome:
        if self._judge is None:
            self._judge = self._kernel.beside = greeted(self._start(), {"role": "judge", **self._greeting})
        packed = {"function": True} if answer.function else {"other": answer.other} if answer.other else None
        request: dict[str, Any] = {"do": "judge", "exercise": name, "answer": packed or {"data": answer.data}}
        deadline = self._kernel.seconds + self._limits.check_seconds
        while True:
            try:
                reply = self._judge.ask(request, self._limits.check_seconds, self._kernel.process)
            except Stopped as stopped:
                self._dismiss_judge()
                return _in_doubt(name, str(stopped).replace("ended the kernel", "died"))
            if "call" not in reply:
                break
            try:
                called = self._kernel.ask("call", exercise=name, arguments=reply["call"])
                if self._kernel.seconds > deadline:
                    raise Stopped(f"ran for more than {self._limits.check_seconds:g} s in all")
            except Stopped as stopped:
                # Not passed on as an exception, which a check that wants a refusal would count as one.
                self._dismiss_judge()
                cell = self._handed_in_by.get(name)
                return _failed(
                    f"Calling `{name}`{f', from {cell}' * bool(cell)}", f"It {stopped}.", "A result"
                )
            request = {"raised": called.raised} if called.raised else {"returned": called.returned}
        if "broke" in reply:
            return _in_doubt(name, reply["broke"])
        steps = [Step(**step) for step in reply["steps"]]
        if failed := next((step for step in steps if not step.ok), None):
            outcome = _failed(failed.tried, failed.got, failed.wanted)
            slow = f"A request timed out in the check of {name}. Grading again retries it."
            doubt = failed.doubt or slow * bool(_TIMED_OUT.search(failed.got))
            return outcome.model_copy(update={"doubt": readable(doubt)})
        return Outcome(passed=True) if Verdict(steps).passed else _in_doubt(name, "tried nothing")

    def _dismiss_judge(self) -> None:
        if self._judge:
            self._judge.close()
        self._judge = self._kernel.beside = None


def _failed(tried: str, got: str, wanted: str) -> Outcome:
    return Outcome(failure=Step(False, readable(tried), readable(got), readable(wanted)))


def _in_doubt(name: str, what: str) -> Outcome:
    step = Step(False, f"Checking `{name}`", f"The check {what}.", "An answer of the shape that is asked for")
    return Outcome(failure=step, doubt=f"The check of {name} {what}.")
