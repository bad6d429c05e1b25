"""Runs the same checks as the notebook, on answers that live in another process."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from labkit.course.exercises import judge
from labkit.course.trial import AnswerRaised
from labkit.grading.labs import unpacked


class Judge:
    def __init__(
        self,
        exchange: Callable[[dict[str, Any]], dict[str, Any]],
        lab: dict[str, str],
        student: str | None,
        aliases: Sequence[str] = (),
    ) -> None:
        self._exchange, self._lab, self._student = exchange, unpacked(lab), student
        self._aliases = aliases

    def judge(self, exercise: str, answer: dict[str, Any]) -> dict[str, Any]:
        if self._lab.exercise(exercise).check is None:
            return {"broke": "is only in the instructor's folder"}
        if "data" in answer:
            handed_in = answer["data"]
        elif "function" in answer:
            handed_in = self._call
        else:  # An empty object of the same type name draws the same refusal as it did in the notebook.
            handed_in = type(answer["other"], (), {})()
        try:
            verdict = judge(self._lab.exercise(exercise), handed_in, self._student, self._aliases)
        except Exception as error:
            return {"broke": f"raised {type(error).__name__}"}  # Its text might quote a private check.
        return {"steps": [asdict(step) for step in verdict.steps]}

    def _call(self, *arguments: Any) -> Any:
        reply = self._exchange({"call": arguments})
        if "raised" in reply:
            raise AnswerRaised(*reply["raised"])
        return reply["returned"]
