"""Has answers judged in a process that runs none of the learner's code."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from pydantic import TypeAdapter

from labkit.course.exercises import Verdict
from labkit.course.trial import Step
from labkit.grading.marking.kernel import Answer, Kernel, started
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.watched import Sandbox, Stopped, Watched

_VERDICT = TypeAdapter(Verdict)


class Judges:
    """One judge shares the kernel's network, because a function must reach the stack that it is given.

    Data is judged on another network, where no server that a cell left running can stand in for a service.
    """

    def __init__(
        self, sandbox: Sandbox, beside_kernel: Callable[[], Watched], greeting: dict[str, Any], limits: Limits
    ) -> None:
        self.seconds = 0.0
        self._sandbox, self._beside_kernel = sandbox, beside_kernel
        self._greeting, self._limits = {"role": "judge", **greeting}, limits
        self._running: dict[bool, Watched] = {}
        self._resources = ExitStack()

    def verdict(self, answer: Answer, kernel: Kernel | None) -> Verdict:
        """`kernel` holds the answer if that is a function."""
        apart = kernel is None and self._sandbox.confined
        if apart not in self._running:
            start = self._resources.enter_context(self._sandbox.room()) if apart else self._beside_kernel
            self._running[apart] = started(start(), self._greeting)
            self._resources.callback(self._running[apart].close)
        judge = self._running[apart]
        before = judge.seconds
        try:
            verdict, finished = self._converse(judge, answer, kernel)
        except Stopped as stopped:
            cause = str(stopped).replace("ended the kernel", "died")
            verdict, finished = Verdict([], fault=f"The check {cause}."), False
        self.seconds += judge.seconds - before
        if not finished:
            self._running.pop(apart).close()
        return verdict

    def close(self) -> None:
        self._resources.close()

    def _converse(self, judge: Watched, answer: Answer, kernel: Kernel | None) -> tuple[Verdict, bool]:
        """The verdict, and whether the judge ran the check to its end."""
        limit = self._limits.check_seconds
        request: dict[str, Any] = {"exercise": answer.exercise, "data": answer.data}
        if kernel is None:
            return _VERDICT.validate_python(judge.ask(request, limit)["verdict"]), True
        deadline = kernel.seconds + limit
        while "call" in (reply := judge.ask(request, limit, kernel.process)):
            try:
                called = kernel.call(reply["call"], beside=judge)
                if kernel.seconds > deadline:
                    kernel.close()
                    raise Stopped(f"ran for more than {limit:g} s in all")
            except Stopped as stopped:
                # Not passed on as an exception, which a check that wants a refusal would count as one.
                step = Step(
                    False, f"Calling `{answer.exercise}`", f"It {stopped}.", "A result", probe="returns"
                )
                return Verdict([step]), False
            request = {"raised": called.raised} if called.raised else {"returned": called.returned}
        return _VERDICT.validate_python(reply["verdict"]), True
