"""Has answers judged in a process that runs none of the learner's code."""

from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter

from labkit.course.exercises import Verdict
from labkit.course.trial import Step
from labkit.grading.marking.kernel import Answer, Kernel, started
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.watched import Stopped, Watched

_VERDICT = TypeAdapter(Verdict)


class Judge:
    def __init__(self, start: Callable[[], Watched], greeting: dict[str, Any], limits: Limits) -> None:
        self.seconds = 0.0
        self._start, self._greeting, self._limits = start, {"role": "judge", **greeting}, limits
        self._process: Watched | None = None

    def verdict(self, answer: Answer, kernel: Kernel) -> Verdict:
        """If the answer is a function, `kernel` is waiting to call it."""
        process = self._process = self._process or started(self._start(), self._greeting)
        before = process.seconds
        try:
            return self._converse(process, answer, kernel)
        except Stopped as stopped:
            self.close()
            return Verdict([], fault=f"The check {str(stopped).replace('ended the kernel', 'died')}.")
        finally:
            self.seconds += process.seconds - before

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process = None

    def _converse(self, process: Watched, answer: Answer, kernel: Kernel) -> Verdict:
        limit = self._limits.check_seconds
        request: dict[str, Any] = {"exercise": answer.exercise, "data": answer.data}
        deadline = kernel.seconds + limit
        while "call" in (reply := process.ask(request, limit, kernel.process)):
            try:
                called = kernel.call(reply["call"], beside=process)
                if kernel.seconds > deadline:
                    kernel.close()
                    raise Stopped(f"ran for more than {limit:g} s in all")
            except Stopped as stopped:
                # It is not passed on as an exception, which a check that wants a refusal would count as one.
                self.close()
                tried = f"Calling `{answer.exercise}`"
                return Verdict([Step(False, tried, f"It {stopped}.", "A result", probe="returns")])
            request = {"raised": called.raised} if called.raised else {"returned": called.returned}
        return _VERDICT.validate_python(reply["verdict"])
