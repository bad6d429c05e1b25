"""One run of a check: what the check works with, and the record of what it tried."""

import inspect
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from random import Random
from typing import Any

import httpx

from labkit.views.base import shorten
from labkit.wire.client import TIMEOUT_S, client_for
from stack.launcher import Stack, interrupts_deferred


@dataclass(frozen=True)
class Step:
    """One thing that a check tried."""

    ok: bool
    tried: str
    got: str
    wanted: str
    doubt: str = ""  # Why an instructor should look at this failure before it is final.
    probe: str = ""  # The rule that was tested. Unlike the texts above, it is the same on every run.


class AnswerRaised(Exception):
    """A learner's function raised. Only the exception's name, text and line reach the check."""

    def __init__(self, kind: str, message: str, where: str = "") -> None:
        super().__init__(f"{kind}: {message}" if message else kind)
        self.kind, self.message, self.where = kind, message, where


class StepFailed(Exception):
    """Ends a check at its first failed step."""


@dataclass
class Trial:
    student: str | None = None  # The roster's id when an instructor grades, and None in a notebook.
    aliases: Sequence[str] = ()  # What else the roster calls them, such as a name beside a number.
    random: Random = field(default_factory=Random)
    steps: list[Step] = field(default_factory=list)
    doing: str = "Using your answer"  # Shown as the attempt if the answer raises or the stack refuses it.
    identity: str = ""  # An id in the answer that no two students should share.
    doubt: str = ""  # Why an instructor should look at the verdict, even if it is a pass.
    share: float = 0  # See `award`.
    note: str = ""
    cleanup: ExitStack = field(default_factory=ExitStack)
    stacks: list[Stack] = field(default_factory=list)
    current_probe: str = ""
    timeout_s: float = TIMEOUT_S  # For its clients.

    @interrupts_deferred()
    def start(self, services: Iterable[str], **options: Any) -> tuple[Stack, httpx.Client]:
        """A new stack, apart from the learner's, and a client for it. Both close when the check ends."""
        stack = self.cleanup.enter_context(Stack(services, **options))
        self.stacks.append(stack)
        http = self.cleanup.enter_context(client_for(stack))
        http.timeout = httpx.Timeout(self.timeout_s)
        return stack, http

    def client(self) -> httpx.Client:
        """A client for a check that needs no stack. It speaks plain HTTP, so it loads no certificates."""
        return self.cleanup.enter_context(httpx.Client(verify=False, trust_env=False, timeout=self.timeout_s))

    def word(self) -> str:
        """A name that no answer can have seen before."""
        return "".join(self.random.choices("bcdfghjklmnpqrstvwxz", k=7))

    def probe(self, name: str) -> None:
        """Name the rule that the next steps test. A class report counts failures under this name."""
        self.current_probe = name

    def award(self, share: float, note: str = "") -> None:
        """If a later step fails, the answer still earns this share of its points. The last call counts.

        The learner reads `note`, so it should say what earned the share.
        """
        if not 0 <= share < 1:
            raise ValueError(f"A share is at least 0 and less than 1, not {share!r}. Only a pass earns 1.")
        self.share, self.note = float(share), note

    def expect(self, ok: object, tried: str, got: object, wanted: str, doubt: str = "") -> None:
        """Record a step. The first that fails ends the check."""
        if isinstance(got, httpx.Response):
            got = f"HTTP {got.status_code} {got.text}".strip()
        probe = self.current_probe or _place_of_the_call()
        self.steps.append(Step(bool(ok), shorten(tried, 1200), shorten(got, 1200), wanted, doubt, probe))
        if not ok:
            raise StepFailed


def _place_of_the_call() -> str:
    """The default name of a probe, for a check that names none."""
    caller = inspect.stack(context=0)[2]
    return f"{caller.function}, line {caller.lineno}"
