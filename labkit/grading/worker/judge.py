"""Runs the same checks as the notebook, on answers that are in another process."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from labkit.course.exercises import Verdict, judge
from labkit.course.trial import AnswerRaised
from labkit.grading.labs import load_lab


class JudgeWorker:
    def __init__(
        self,
        exchange: Callable[[dict[str, Any]], dict[str, Any]],
        lab: dict[str, str],
        student: str | None,
        aliases: Sequence[str] = (),
    ) -> None:
        self._exchange, self._lab, self._student = exchange, load_lab(lab), student
        self._aliases = aliases

    def serve(self) -> None:
        reply: dict[str, Any] = {}
        while True:
            reply = {"verdict": asdict(self._verdict(**self._exchange(reply)))}

    def _verdict(self, exercise: str, data: Any) -> Verdict:
        found = self._lab.exercise(exercise)
        if found.check is None:
            return Verdict([], fault="The check is only in the instructor's folder.")
        try:
            answer = self._call if found.is_code else data
            verdict = judge(found, answer, self._student, self._aliases, remote=True)
        except Exception as error:  # Its text is left out, because that might quote a private check.
            return Verdict([], fault=f"The check raised {type(error).__name__}.")
        return verdict if verdict.steps or verdict.fault else Verdict([], fault="The check tried nothing.")

    def _call(self, *arguments: Any) -> Any:
        reply = self._exchange({"call": arguments})
        if "raised" in reply:
            raise AnswerRaised(*reply["raised"])
        return reply["returned"]
