"""The grader's client for the judge, a process that runs none of the learner's code."""

from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter

from labkit.course.exercises import Verdict
from labkit.course.trial import Step
from labkit.files import digest
from labkit.grading.marking.learner_client import LearnerClient, SubmittedAnswer, initialise
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.process import WorkerProcess, WorkerStopped

_VERDICT = TypeAdapter(Verdict)
# On text and data, by its digest. The same answer always meets the same probes, so it is judged once.
Verdicts = dict[str, Verdict]


class JudgeClient:
    def __init__(
        self, start: Callable[[], WorkerProcess], setup: dict[str, Any], limits: Limits, known: Verdicts
    ) -> None:
        self._known = known
        self.seconds = 0.0
        self._start, self._setup, self._limits = start, {"role": "judge", **setup}, limits
        self._process: WorkerProcess | None = None

    def verdict(self, answer: SubmittedAnswer, kernel: LearnerClient) -> Verdict:
        """If the answer is a function, `kernel` is waiting to call it."""
        if kernel.process:  # Its code could affect the check, so this verdict holds for nobody else.
            return self._judged(answer, kernel)
        key = digest(answer.model_dump_json().encode())
        verdict = self._known.get(key) or self._judged(answer, kernel)
        if not (verdict.fault or verdict.doubt or verdict.identity):
            self._known[key] = verdict
        return verdict

    def _judged(self, answer: SubmittedAnswer, kernel: LearnerClient) -> Verdict:
        process = self._process = self._process or initialise(self._start(), self._setup)
        before = process.seconds
        try:
            return self._run_check(process, answer, kernel)
        except WorkerStopped as stopped:
            self.close()
            return Verdict([], fault=f"The check {str(stopped).replace('ended the kernel', 'died')}.")
        finally:
            self.seconds += process.seconds - before

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process = None

    def _run_check(self, process: WorkerProcess, answer: SubmittedAnswer, kernel: LearnerClient) -> Verdict:
        limit = self._limits.check_seconds
        request: dict[str, Any] = {"exercise": answer.exercise, "data": answer.data}
        deadline = kernel.seconds + limit
        while "call" in (reply := process.ask(request, limit, kernel.process)):
            try:
                called = kernel.call(reply["call"], peer=process)
                if kernel.seconds > deadline:
                    kernel.close()
                    raise WorkerStopped(f"ran for more than {limit:g} s in all")
            except WorkerStopped as stopped:
                # The check gets no exception, because it might count that as a correct refusal.
                self.close()
                tried = f"Calling `{answer.exercise}`"
                return Verdict([Step(False, tried, f"It {stopped}.", "A result", probe="returns")])
            request = (
                {"raised": [*called.raised, called.where]} if called.raised else {"returned": called.returned}
            )
        return _VERDICT.validate_python(reply["verdict"])
