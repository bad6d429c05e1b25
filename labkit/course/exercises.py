"""Exercises are judged by what an answer does. The notebook and the grader both call `judge`."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from random import Random
from typing import Any, Literal

import httpx

from labkit.views.base import shorten
from labkit.wire.client import client_for
from stack.errors import StackError
from stack.launcher import Stack

MAX_ANSWER_BYTES = 1_000_000
Takes = Literal["text", "data", "function"]


@dataclass(frozen=True)
class Step:
    """One thing that a check tried."""

    ok: bool
    tried: str
    got: str
    wanted: str
    doubt: str = ""  # Why an instructor should look at this failure before it stands.


@dataclass(frozen=True)
class Verdict:
    steps: Sequence[Step]

    @property
    def passed(self) -> bool:
        return bool(self.steps) and all(step.ok for step in self.steps)


class AnswerRaised(Exception):
    """A learner's function raised. Only the exception's name and text cross to the check."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(f"{kind}: {message}" if message else kind)
        self.kind, self.message = kind, message


class _Failed(Exception):
    pass


@dataclass
class Trial:
    """What a check works with: fresh values, stacks of its own, and the record of what it tried."""

    student: str | None = None  # The roster's id when an instructor grades, and None in a notebook.
    aliases: Sequence[str] = ()  # What else the roster calls them, such as a name beside a number.
    random: Random = field(default_factory=Random)
    steps: list[Step] = field(default_factory=list)
    doing: str = "Using your answer"  # Shown as the attempt if the answer raises or the stack refuses it.
    cleanup: ExitStack = field(default_factory=ExitStack)

    def start(self, services: Iterable[str], **options: Any) -> tuple[Stack, httpx.Client]:
        """A new stack, apart from the learner's, and a client for it. Both close when the check ends."""
        stack = self.cleanup.enter_context(Stack(services, **options))
        return stack, self.cleanup.enter_context(client_for(stack))

    def word(self) -> str:
        """A name that no answer can have seen before."""
        return "".join(self.random.choices("bcdfghjklmnpqrstvwxz", k=7))

    def expect(self, ok: object, tried: str, got: object, wanted: str, doubt: str = "") -> None:
        """Record a step. The first that fails ends the check."""
        if isinstance(got, httpx.Response):
            got = f"HTTP {got.status_code} {got.text}".strip()
        self.steps.append(Step(bool(ok), shorten(tried, 1200), shorten(got, 1200), wanted, doubt))
        if not ok:
            raise _Failed


@dataclass(frozen=True, kw_only=True)
class Exercise:
    id: str  # Also the name of the variable or function that holds the answer in the notebook.
    title: str
    takes: Takes
    check: Callable[[Any, Trial], None] | None = None  # None when only the instructor has it.
    hints: Sequence[str]
    points: int = 3


def judge(
    exercise: Exercise, answer: Any, student: str | None = None, aliases: Sequence[str] = ()
) -> Verdict:
    trial = Trial(student, aliases)
    try:
        with trial.cleanup:
            handed_in = _handed_in(exercise, answer, trial)
            if exercise.check:
                exercise.check(handed_in, trial)
    except _Failed:
        pass
    except AnswerRaised as error:
        trial.steps.append(Step(False, trial.doing, shorten(f"It raised {error}", 1200), "A result"))
    except StackError as error:
        trial.steps.append(Step(False, trial.doing, shorten(error, 1200), "An answer that the stack accepts"))
    except httpx.RequestError as error:
        tried = f"{error.request.method} {error.request.url}"
        trial.steps.append(
            Step(False, tried, f"No answer: {error or type(error).__name__}", "An HTTP response")
        )
    return Verdict(trial.steps)


def as_json(value: Any) -> Any:
    """Everything that passes between an answer and its check is JSON, as it must be between processes."""
    encoded = json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    if len(encoded) > MAX_ANSWER_BYTES:
        raise ValueError(f"it is over {MAX_ANSWER_BYTES:,} bytes")
    return json.loads(encoded)


def _handed_in(exercise: Exercise, answer: Any, trial: Trial) -> Any:
    def refuse(got: str, wanted: str) -> None:
        trial.expect(False, f"Reading `{exercise.id}`", got, wanted)

    if exercise.takes == "function":
        if not callable(answer):
            refuse(f"A {type(answer).__name__}", "The function itself, without brackets after its name")
        return _through_json(answer, exercise.id, trial)
    if exercise.takes == "text" and not isinstance(answer, str):
        refuse(f"A {type(answer).__name__}", "Text")
    try:
        return as_json(answer)
    except (TypeError, ValueError, RecursionError) as error:
        return refuse(f"Not plain data: {error}", "Text, numbers, lists and dicts only")


def _through_json(function: Callable[..., Any], name: str, trial: Trial) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        copies = as_json(arguments)
        trial.doing = shorten(f"{name}({', '.join(map(repr, copies))})", 1200)
        try:
            return as_json(function(*copies))
        except AnswerRaised:
            raise
        except (Exception, SystemExit) as error:
            raise AnswerRaised(type(error).__name__, str(error)) from None

    return call
