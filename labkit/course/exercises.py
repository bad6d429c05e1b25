"""Exercises are judged by what an answer does. The notebook and the grader both call `judge`."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any, Literal

import httpx

from labkit.course.hosting import own_frames
from labkit.course.plain_data import as_json
from labkit.course.servers import ServerHost, start_server
from labkit.course.stalls import STALL_S, StallWatch
from labkit.course.trial import AnswerRaised, Step, StepFailed, Trial
from labkit.views.base import shorten
from stack.support.errors import ConfigError, StackError

MAX_TRIALS = 3
SERVER_TIMEOUT_S = 4  # A learner whose server hangs should hear of it soon.
Takes = Literal["text", "data", "function", "server"]


@dataclass(frozen=True)
class Verdict:
    steps: Sequence[Step]
    fault: str = ""  # Why the check could not judge the answer. Such a verdict is neither pass nor fail.
    doubt: str = ""  # Why an instructor should look at it.
    identity: str = ""
    share: float = 0  # The share of its points that a failed answer earns.
    note: str = ""  # What earned that share, or what cost it.

    @property
    def passed(self) -> bool:
        return bool(self.steps) and all(step.ok for step in self.steps) and not self.fault

    @property
    def failure(self) -> Step | None:
        return next((step for step in self.steps if not step.ok), None)


@dataclass(frozen=True, kw_only=True)
class Exercise:
    id: str  # Also the name of the variable or function that holds the answer in the notebook.
    title: str
    takes: Takes
    check: Callable[[Any, Trial], None] | None = None  # None when only the instructor has it.
    hints: Sequence[str]
    points: int = 3
    returns_dict: bool = False  # Whether the function's result has keys, so that a Series keeps its labels.
    ignores_result: bool = False  # Whether the check only looks at what the function does or raises.

    @property
    def is_code(self) -> bool:
        """Such an answer stays in the learner's kernel, and its check calls it there."""
        return self.takes in ("function", "server")

    def for_calls(self, answer: Any) -> AbstractContextManager[Any]:
        """What a check's calls reach. For a server, that is its host."""
        return closing(ServerHost(answer)) if self.takes == "server" else nullcontext(answer)

    def as_json(self, value: Any) -> Any:
        """An answer that is data, or the result of one that is a function."""
        return as_json(value, wants_dict=self.returns_dict or self.takes == "data")

    def call(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        try:
            result = function(*arguments)
            return None if self.ignores_result else self.as_json(result)
        except (AnswerRaised, KeyboardInterrupt):
            raise
        except BaseException as error:  # What `pytest.fail` and `sys.exit` raise is not an Exception.
            where = [f"In {frame.name}: {frame.line}" for frame in own_frames(error) if frame.line]
            raise AnswerRaised(type(error).__name__, str(error), shorten("".join(where[-1:]))) from None


def judge(
    exercise: Exercise,
    answer: Any,
    student: str | None = None,
    aliases: Sequence[str] = (),
    seed: int | None = None,
    remote: bool = False,
) -> Verdict:
    """A failure that the machine may have caused is tried again.

    A `remote` answer passes each call to the learner's process, where `for_calls` has been applied.
    """
    if failure := type_failure(exercise, answer):
        return Verdict([failure])
    for number in range(1, MAX_TRIALS + 1):
        attempt = _Attempt(exercise, Trial(student, aliases, Random(seed)), seeded=seed is not None)
        with nullcontext(answer) if remote else exercise.for_calls(answer) as called:
            verdict = attempt.verdict(called)
        # A slow call may have hidden a timeout that the answer caught. After two, the answer is at fault.
        if verdict.passed or not (verdict.fault or (attempt.had_a_slow_call and number == 1)):
            break
    return verdict


def type_failure(exercise: Exercise, answer: Any) -> Step | None:
    """An answer of the wrong type never reaches the check."""

    def refusal(got: str, wanted: str) -> Step:
        return Step(False, f"Reading `{exercise.id}`", shorten(got), wanted, probe="answer-type")

    kind = f"A value of type {type(answer).__name__}"
    if exercise.is_code:
        return None if callable(answer) else refusal(kind, "The function itself, with no brackets after it")
    if exercise.takes == "text" and not isinstance(answer, str):
        return refusal(kind, "Text")
    try:
        exercise.as_json(answer)
    except (TypeError, ValueError, RecursionError) as error:
        return refusal(f"Not plain data: {error}", "Text, numbers, lists and dicts only")
    return None


class _Attempt:
    def __init__(self, exercise: Exercise, trial: Trial, seeded: bool) -> None:
        self.had_a_slow_call = False
        self._exercise, self._trial, self._seeded = exercise, trial, seeded
        self._timed_out = f"A request timed out in the check of {exercise.id}."
        if exercise.takes == "server":
            trial.timeout_s = SERVER_TIMEOUT_S

    def verdict(self, answer: Any) -> Verdict:
        trial = self._trial
        with StallWatch() as watch, trial.cleanup:
            fault = self._check(answer)
            if self._exercise.takes == "server":
                self._add_server_error(answer)
            verdict = Verdict(trial.steps, fault, trial.doubt, trial.identity)
            if verdict.passed:
                return verdict
            deaths = [cause for stack in trial.stacks for cause in stack.reap()]
        stall = [f"The machine stood still for {watch.longest_s:.1f} s."] if watch.stalled else []
        doubt = (verdict.failure and verdict.failure.doubt) or trial.doubt
        verdict = replace(verdict, fault=next(filter(None, [*deaths, fault, *stall]), ""), doubt=doubt)
        if verdict.fault or not verdict.failure:
            return verdict
        return replace(verdict, share=trial.share, note=trial.note)

    def _check(self, answer: Any) -> str:
        """Returns the cause if it was the stack that failed."""
        trial = self._trial
        try:
            handed_in = self._handed_in(answer)
            if self._exercise.check:
                self._exercise.check(handed_in, trial)
        except StepFailed:
            pass
        except AnswerRaised as error:
            wanted = "An app that starts" if self._exercise.takes == "server" else "A result"
            timed_out = error.kind.endswith(("Timeout", "TimeoutError"))
            doubt = self._timed_out if timed_out else ""
            self._fail(
                trial.current_probe or "raises", f"It raised {error}\n{error.where}".strip(), wanted, doubt
            )
        except ConfigError as error:
            self._fail("config-accepted", error, "An answer that the stack accepts")
        except StackError as error:
            return str(error)
        except httpx.TimeoutException as error:
            if self._exercise.takes != "server":
                return f"{error.request.method} {error.request.url} got no answer in time."
            self.had_a_slow_call, trial.doing = True, f"{error.request.method} {error.request.url}"
            got, doubt = f"No answer within {SERVER_TIMEOUT_S} s", self._timed_out
            self._fail(trial.current_probe or "answers-in-time", got, "A whole response", doubt)
        except httpx.RequestError as error:
            trial.doing = f"{error.request.method} {error.request.url}"
            self._fail("reachable", f"No answer: {error or type(error).__name__}", "An HTTP response")
        return ""

    def _fail(self, probe: str, got: object, wanted: str, doubt: str = "") -> None:
        self._trial.probe(probe)
        with suppress(StepFailed):
            self._trial.expect(False, self._trial.doing, got, wanted, doubt)

    def _add_server_error(self, host: Callable[..., Any]) -> None:
        """On the wire an exception is only a status, or silence. Its text shows the learner where to look."""
        steps = self._trial.steps
        with suppress(AnswerRaised):
            if steps and not steps[-1].ok and (raised := self._exercise.call(host, ["error"])):
                got = f"{steps[-1].got}\nYour server raised {shorten(str(raised))}"
                doubt = "" if steps[-1].doubt == self._timed_out else steps[-1].doubt
                steps[-1], self.had_a_slow_call = replace(steps[-1], got=got, doubt=doubt), False

    def _handed_in(self, answer: Any) -> Any:
        if self._exercise.takes == "server":
            self._trial.doing = f"Serving `{self._exercise.id}`"
            return partial(start_server, lambda *command: self._exercise.call(answer, as_json(command)))
        if self._exercise.takes == "function":
            return self._through_json(answer)
        data = self._exercise.as_json(answer)
        if not self._seeded:  # The same answer then gets the same values, and no answer can predict them.
            self._trial.random.seed(json.dumps(data))
        return data

    def _through_json(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            copies, began = as_json(arguments), time.monotonic()
            self._trial.doing = shorten(f"{self._exercise.id}({', '.join(map(repr, copies))})", 1200)
            try:
                return self._exercise.call(function, copies)
            finally:
                self.had_a_slow_call |= time.monotonic() - began >= STALL_S

        return call
