"""The `lab` object while a notebook is graded: it shows nothing, and `check` only hands the answer in."""

import copy
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx

from labkit.course.lab import Lab
from labkit.notebook.session import Session
from labkit.wire.client import client_for
from stack.launcher import Stack

T = TypeVar("T")


class StandIn(Session):
    def __init__(self, lab: Lab, *, free_ports: bool, observing: bool) -> None:
        super().__init__(lab, None, Path.cwd())
        self.handed_in: dict[str, Any] = {}
        self.truths: dict[str, Any] = {}
        self._options = {"free_ports": free_ports, **lab.stack}
        self._observing = observing

    def afresh(self) -> Self:
        self.close()
        for name in ("stack", "http"):
            vars(self).pop(name, None)
        return self

    @cached_property
    def stack(self) -> Stack:
        return _on_first_use(Stack, lambda: self._resources.enter_context(Stack(**self._options)))

    @cached_property
    def http(self) -> httpx.Client:
        return _on_first_use(httpx.Client, lambda: self._resources.enter_context(client_for(self.stack)))

    def check(self, name: str, answer: Any) -> None:
        self.handed_in[name] = answer
        if not callable(answer):
            with suppress(Exception):  # The rest of the cell may change it.
                self.handed_in[name] = copy.deepcopy(answer)

    def reveal(self, name: str, *evidence: Any) -> None:
        if self._observing:
            self.truths[name] = self._lab.question(name).truth(*evidence)

    def outcome(self, name: str) -> str:
        return ""

    def _ignore(self, *arguments: Any, **options: Any) -> None:
        """Whatever it is given: an older edition may name a question that is gone."""

    ask = lock = hint = progress = _show = _ignore


def _on_first_use(kind: type[T], make: Callable[[], T]) -> T:
    """An empty `kind` that shares the attributes of a real one once any is used. Most never are."""
    made = cache(make)

    def fill(self: Any) -> Any:
        object.__setattr__(self, "__dict__", vars(made()))
        object.__setattr__(self, "__class__", kind)
        return self

    methods = {
        "__init__": lambda self: None,
        "__getattr__": lambda self, name: getattr(fill(self), name),
        "__setattr__": lambda self, name, value: setattr(fill(self), name, value),
    }
    return type(kind.__name__, (kind,), methods)()
