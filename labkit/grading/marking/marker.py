"""Marks one student at a time. Many threads share one Marker."""

import threading
from collections.abc import Collection, Mapping

from labkit.course.catalog import Entry
from labkit.course.questions import Sentence
from labkit.grading.intake.work import LabWork, Work
from labkit.grading.marking import scoring
from labkit.grading.marking.cache import RunCache
from labkit.grading.marking.findings import ExerciseResult, Findings
from labkit.grading.marking.learner_client import GraderFault
from labkit.grading.marking.runner import MAX_ATTEMPTS, Observations, SandboxRunner
from labkit.grading.marks import Row, Student
from labkit.grading.reveals import Reveal
from labkit.grading.rubric import Rubric
from labkit.grading.sandbox.process import Sandbox
from labkit.grading.text import readable
from labkit.views.base import shorten
from stack.support.errors import StackError


class Marker:
    def __init__(
        self, labs: Mapping[str, Entry], rubric: Rubric, sandbox: Sandbox, run_cache: RunCache, jobs: int = 1,
        settled: Collection[tuple[str, str]] = (),
    ) -> None:  # fmt: skip
        """At most `jobs` notebooks run at once, however many threads ask for rows."""
        self._slots = threading.Semaphore(jobs)
        self._labs, self._rubric, self._settled = labs, rubric, settled
        self._runner = SandboxRunner(labs, rubric.limits, sandbox, run_cache)
        self._observations: dict[str, Observations | str] = {}
        self._observing = {lab_id: threading.Lock() for lab_id in labs}

    def interrupt(self) -> None:
        self._runner.interrupt()

    @property
    def reveals(self) -> dict[str, dict[str, Reveal]]:
        """What each solved edition that was run showed."""
        return {lab: one.reveals for lab, one in self._observations.items() if not isinstance(one, str)}

    def row(self, student: Student, work: Work, lab_id: str) -> Row:
        most, problems = self._rubric.max_score(self._labs[lab_id].lab), work.labs[lab_id].problems
        row = Row(student=student.id, lab=lab_id, status="error", max_score=most, notes=problems)
        if not work.labs[lab_id].attempts:
            return row
        try:
            return self._marked(row.model_copy(deep=True), student, work)
        except (StackError, OSError):  # The sandbox or the --out folder is gone, so nobody can be graded.
            raise
        except Exception as error:
            cause = readable(f"{type(error).__name__}: {error}")
            row.notes.insert(0, f"The grader failed on this notebook. {cause}")
            return row

    def _marked(self, row: Row, student: Student, work: Work) -> Row:
        lab_id = row.lab
        lab, handed_in, rule = self._labs[lab_id].lab, work.labs[lab_id], self._rubric.prediction_rule(lab_id)
        attempts = handed_in.different_attempts
        answers, impossible = scoring.predictions_made(lab, handed_in)
        predicted = any(q.id in answers and not isinstance(q, Sentence) for q in lab.questions)
        compared = predicted and (self._labs[lab_id].solution.exists() or rule == "accuracy")
        if compared and not self._observing[lab_id].locked():
            # The solved edition is slow, so it starts before the other notebooks.
            self._observations_of(lab_id)
        with self._slots:
            findings, best = self._runner.best(student, work, lab_id, (student.id, lab_id) in self._settled)
        row.exercises = scoring.exercise_marks(lab, findings, self._unexplained(lab_id, handed_in, findings))
        row.doubts = list(
            dict.fromkeys([*(d for mark in row.exercises for d in mark.doubts), *findings.doubts])
        )
        if not student.lms_ids and (apart := handed_in.kept_apart):
            row.doubts.append(
                f"{apart[0]} and {apart[1]} were taken to be by one student. "
                "If they are not, grade the folder or zip that directly holds the students."
            )
        if len(attempts) > MAX_ATTEMPTS:
            row.doubts.append(f"Only {MAX_ATTEMPTS} of {len(attempts)} different attempts were graded.")
        elif len(attempts) > 1:
            row.notes.append(f"Of {len(attempts)} different attempts, the best counts: {best.path}.")

        observations = self._observations_of(lab_id) if compared else Observations(observed={})
        if isinstance(observations, str):
            row.doubts.append(observations)
        row.file, row.notes = str(best.path), row.notes + findings.errors + impossible
        row.notes += [
            f"Cell {number} checks `{name}`, but it is not a code cell, so it does not run."
            for name, number in best.never_run.items()
            if name not in findings.passed
        ]
        if findings.outcomes and not (answers or impossible):
            row.no_predictions = "not made" if handed_in.has_record else "lost"
        observed = {} if isinstance(observations, str) else observations.observed
        row.predictions = scoring.prediction_marks(lab, answers, observed)
        row.weigh(self._rubric.facts(lab))
        row.doubts += handed_in.problems
        row.status = "review" if row.doubts else "graded"
        return row

    def _unexplained(self, lab_id: str, work: LabWork, findings: Findings) -> dict[str, str]:
        """Asks for a review wherever the learner saw more than the grader found."""
        doubts = {}
        expected = self._runner.expected(lab_id, work)
        for name in sorted(findings.short_of(expected)):
            seen = "passed" if expected[name] == 1 else f"earned {expected[name]:.0%}"
            outcome = findings.outcomes.get(name, ExerciseResult())
            step = outcome.failure
            cause = f"Tried: {step.tried} Got: {step.got}" if step else "No code cell holds an answer to it."
            if not outcome.doubt:
                doubts[name] = (
                    f"The saved work shows that {name} {seen}, but it does not when the notebook is run "
                    f"from the top. {shorten(cause)}"
                )
        return doubts

    def _observations_of(self, lab_id: str) -> Observations | str:
        """What the solved edition observed, or why it could not."""
        with self._observing[lab_id]:
            if lab_id not in self._observations:
                try:
                    with self._slots:
                        self._observations[lab_id] = self._runner.observations(lab_id)
                except (GraderFault, StackError) as error:
                    self._observations[lab_id] = (
                        f"Predictions could not be compared with the solved edition. {error}"
                    )
            return self._observations[lab_id]
