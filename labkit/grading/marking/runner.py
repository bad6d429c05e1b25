"""Runs notebooks in the sandbox: a student's to find what passes, and a solved one to see what happens."""

import base64
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cache
from typing import Any

from pydantic import BaseModel, JsonValue

from labkit.course.catalog import Entry
from labkit.course.editions import solved_edition
from labkit.grading.intake.notebooks import Cell, code_cells
from labkit.grading.intake.work import Attempt, LabWork, Work
from labkit.grading.labs import packed, private_exercises
from labkit.grading.marking.findings import Findings
from labkit.grading.marking.judge import Judge
from labkit.grading.marking.kernel import GraderFault, Kernel
from labkit.grading.marking.memory import Memory
from labkit.grading.marking.notebook_run import NotebookRun
from labkit.grading.marking.plan import plan
from labkit.grading.marking.scoring import points
from labkit.grading.results import Student, readable
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.watched import Sandbox, Stopped

MAX_ATTEMPTS = 5


class Truths(BaseModel):
    observed: dict[str, JsonValue]


class Runner:
    def __init__(self, labs: Mapping[str, Entry], limits: Limits, sandbox: Sandbox, memory: Memory) -> None:
        self._labs, self._limits, self._sandbox, self._memory = labs, limits, sandbox, memory
        self._exercises = cache(lambda lab_id: {one.id for one in labs[lab_id].lab.exercises})
        self._private = cache(lambda lab_id: private_exercises(labs[lab_id]))
        self._interrupted = threading.Event()

    def interrupt(self) -> None:
        self._interrupted.set()
        self._sandbox.close()

    def expected_passes(self, lab_id: str, work: LabWork) -> set[str]:
        """What the learner was shown. A check that they can try is not always the one that marks them."""
        return (work.shown_as_passed & self._exercises(lab_id)).difference(self._private(lab_id))

    def best(self, student: Student, work: Work, lab_id: str) -> tuple[Findings, Attempt]:
        attempts = work.labs[lab_id].different_attempts[:MAX_ATTEMPTS]
        tried = [(self._findings(student, work, lab_id, one), one) for one in attempts]
        return max(tried, key=lambda item: points(self._labs[lab_id].lab, item[0]))

    def _findings(self, student: Student, work: Work, lab_id: str, attempt: Attempt) -> Findings:
        cells, changed = attempt.cells, attempt.changed
        if not changed:
            return Findings()
        companions, expected = work.companions(attempt), self.expected_passes(lab_id, work.labs[lab_id])
        learner = self._learner(lab_id, companions.contents)
        aliases = [name for name in (student.name, student.moodle_id) if name and student.roster_id]
        judge = {
            "lab": packed(self._labs[lab_id], private=True),
            "student": student.roster_id,
            "aliases": aliases,
        }

        def run_twice_if_needed() -> Findings:
            planned = list(cells) if companions.used else plan(cells, changed, self._exercises(lab_id))
            found = self._run(lab_id, planned, changed, learner, judge)
            lost = expected.union(found.outcomes) - found.passed
            if found.doubts or lost & expected or (lost and found.troubles and planned != cells):
                found = self._run(lab_id, cells, changed, learner, judge)
            if companions.left_out and expected.union(found.outcomes) - found.passed:
                found.troubles.append(_left_out(companions.left_out))
            return found

        sources = [[cell.number, cell.source] for cell in cells]
        inputs = [
            student.id,
            sources,
            sorted(expected),
            [cell.number for cell in changed],
            companions.left_out,
        ]
        return self._memory.recall(
            Findings,
            [*inputs, learner, judge, self._limits.model_dump()],
            run_twice_if_needed,
            settled=lambda found: not found.doubts and expected <= found.passed,
        )

    def truths(self, lab_id: str) -> Truths:
        """What the solved edition observes."""
        cells, learner = code_cells(solved_edition(self._labs[lab_id])), self._learner(lab_id, {})

        def observe() -> Truths:
            with (
                self._sandbox.room() as start,
                closing(Kernel(start, learner, Limits(cell_seconds=300))) as kernel,
            ):
                for cell in cells:
                    try:
                        if raised := kernel.run(cell):
                            raise Stopped(f"raised {raised[0]}")
                    except Stopped as stopped:
                        raise GraderFault(f"Its cell {cell.number} {stopped}.") from None
                return Truths(observed=kernel.send({}).truths)

        def observe_twice_if_needed() -> Truths:
            try:
                return observe()
            except GraderFault:
                return observe()

        return self._memory.recall(
            Truths, [[cell.source for cell in cells], learner], observe_twice_if_needed
        )

    def _run(
        self, lab_id: str, cells: Sequence[Cell], changed: Sequence[Cell], learner: dict[str, Any],
        greeting: dict[str, Any],
    ) -> Findings:  # fmt: skip
        exercises, limits = self._labs[lab_id].lab.exercises, self._limits
        try:
            with (
                self._sandbox.room() as start,
                closing(Judge(start, greeting, limits)) as judge,
            ):
                findings = NotebookRun(exercises, start, learner, judge, limits).findings(cells, changed)
        except GraderFault as fault:
            findings = Findings(faults=[readable(str(fault))])
        if self._interrupted.is_set():  # Its processes were killed from outside, which is no finding.
            raise GraderFault("Grading was interrupted.")
        return findings

    def _learner(self, lab_id: str, files: Mapping[str, bytes]) -> dict[str, Any]:
        return {
            "lab": packed(self._labs[lab_id], private=False),
            "files": {name: base64.b64encode(content).decode() for name, content in files.items()},
            "private": self._private(lab_id),
        }


def _left_out(names: Sequence[str]) -> str:
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return f"The notebook ran without {', '.join(names[:3])}{more}, which is too large or unreadable."
