"""What running a notebook showed, before any rubric turns it into marks."""

from collections.abc import Mapping

from pydantic import BaseModel

from labkit.course.exercises import Verdict
from labkit.course.trial import Step
from labkit.grading.text import readable


class ExerciseResult(BaseModel):
    passed: bool = False
    failure: Step | None = None
    doubt: str = ""  # Why a person should look at this one.
    identity: str = ""
    credit: float = 0  # The share of its points that an answer earns without passing.
    credit_note: str = ""  # What earned that share. The student sees it.

    @classmethod
    def failed(cls, step: Step, doubt: str = "", identity: str = "") -> "ExerciseResult":
        """A step's own doubt is for the instructor, and the failure is shown to the student."""
        tried, got, wanted = (readable(text[:2000]) for text in (step.tried, step.got, step.wanted))
        failure = Step(False, tried, got, wanted, probe=readable(step.probe[:100]))
        return cls(failure=failure, doubt=readable(doubt), identity=identity)

    @classmethod
    def of(cls, name: str, verdict: Verdict) -> "ExerciseResult":
        if verdict.fault:
            step = Step(
                False, f"Checking `{name}`", "The check did not finish.", "A verdict", probe="unchecked"
            )
            return cls.failed(step, f"{name} could not be checked. {verdict.fault}")
        if verdict.failure:
            result = cls.failed(verdict.failure, verdict.doubt, verdict.identity)
            result.credit, result.credit_note = verdict.share, readable(verdict.note[:2000])
            return result
        return cls(passed=True, doubt=readable(verdict.doubt), identity=verdict.identity)


class Findings(BaseModel):
    outcomes: dict[str, ExerciseResult] = {}  # Only for the exercises that were attempted.
    digests: dict[str, str] = {}  # Of the code that makes each answer.
    errors: list[str] = []  # For example, a cell raised or was stopped.
    faults: list[str] = []  # Errors that the machine may have caused, and that may have cost a mark.

    @property
    def passed(self) -> set[str]:
        return {name for name, outcome in self.outcomes.items() if outcome.passed}

    def short_of(self, expected: Mapping[str, float]) -> set[str]:
        """The exercises that earn less than their `expected` share."""
        credit = {name: outcome.credit for name, outcome in self.outcomes.items()}
        return {name for name, share in expected.items() if credit.get(name, 0) < share} - self.passed

    @property
    def doubts(self) -> list[str]:
        return [outcome.doubt for outcome in self.outcomes.values() if outcome.doubt] + self.faults
