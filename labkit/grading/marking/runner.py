"""Runs notebooks in the sandbox: a student's to find what passes, and a solved one to see what happens."""

import base64
import json
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cache
from typing import Any

from pydantic import BaseModel, JsonValue

from labkit.course.catalog import Entry
from labkit.course.editions import solved_edition
from labkit.files import digest
from labkit.grading.intake.notebooks import Cell, code_cells
from labkit.grading.intake.work import Attempt, LabWork, Work
from labkit.grading.labs import private_exercises, serialise_lab
from labkit.grading.marking.cache import RunCache
from labkit.grading.marking.findings import Findings
from labkit.grading.marking.judge_client import JudgeClient, Verdicts
from labkit.grading.marking.learner_client import GraderFault, LearnerClient
from labkit.grading.marking.notebook_run import NotebookRun
from labkit.grading.marking.plan import plan
from labkit.grading.marking.scoring import points
from labkit.grading.marks import Student
from labkit.grading.reveals import Reveal
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.process import Sandbox, WorkerStopped
from labkit.grading.text import listed, readable
from labkit.notebook.statements import sources_of, split

MAX_ATTEMPTS = 5


class Observations(BaseModel):
    observed: dict[str, JsonValue]
    reveals: dict[str, Reveal] = {}


class SandboxRunner:
    def __init__(
        self, labs: Mapping[str, Entry], limits: Limits, sandbox: Sandbox, run_cache: RunCache
    ) -> None:
        self._labs, self._limits, self._sandbox, self._run_cache = labs, limits, sandbox, run_cache
        self._exercises = cache(lambda lab_id: {one.id for one in labs[lab_id].lab.exercises})
        self._private = cache(lambda lab_id: private_exercises(labs[lab_id]))
        self._interrupted = threading.Event()
        self._verdicts: Verdicts = {}

    def interrupt(self) -> None:
        self._interrupted.set()
        self._sandbox.close()

    def expected(self, lab_id: str, work: LabWork) -> dict[str, float]:
        """The share of each exercise that the learner saw, except where a private check gives the mark."""
        shown = work.shares_shown | dict.fromkeys(work.shown_as_passed, 1)
        public = self._exercises(lab_id).difference(self._private(lab_id))
        return {name: share for name, share in shown.items() if name in public}

    def best(
        self, student: Student, work: Work, lab_id: str, settled: bool = False
    ) -> tuple[Findings, Attempt]:
        attempts = work.labs[lab_id].different_attempts[:MAX_ATTEMPTS]
        tried = [(self._findings(student, work, lab_id, one, settled), one) for one in attempts]
        return max(tried, key=lambda item: points(self._labs[lab_id].lab, item[0]))

    def _findings(
        self, student: Student, work: Work, lab_id: str, attempt: Attempt, settled: bool
    ) -> Findings:
        cells, changed = attempt.cells, attempt.changed
        if not changed:
            return Findings()
        companions, expected = work.companions(attempt), self.expected(lab_id, work.labs[lab_id])
        learner = self._learner(lab_id, companions.contents)
        judge = {
            "lab": serialise_lab(self._labs[lab_id], private=True),
            "student": student.roster_id,
            "aliases": student.aliases,
        }

        def run_twice_if_needed() -> Findings:
            planned = list(cells) if companions.used else plan(cells, changed, self._exercises(lab_id))
            found = self._run(lab_id, planned, changed, learner, judge)
            lost = {*expected, *found.outcomes} - found.passed
            if found.doubts or found.short_of(expected) or (lost and found.errors and planned != cells):
                found = self._run(lab_id, cells, changed, learner, judge, again=True)
            if companions.left_out and {*expected, *found.outcomes} - found.passed:
                names = listed(companions.left_out, 3)
                found.errors.append(f"The notebook ran without {names}, which is too large or unreadable.")
            files = learner["files"] if companions.used else {}
            found.digests = {name: _digest_of(name, changed, files) for name in found.outcomes}
            return found

        sources = [[cell.number, cell.source] for cell in cells]
        inputs = [student.id, sources, expected, [cell.number for cell in changed]]
        return self._run_cache.get_or_run(
            Findings,
            [*inputs, companions.left_out, learner, judge, self._limits.model_dump()],
            run_twice_if_needed,
            reusable=lambda found: settled or not (found.doubts or found.short_of(expected)),
        )

    def observations(self, lab_id: str) -> Observations:
        """What the solved edition observes."""
        cells, learner = code_cells(solved_edition(self._labs[lab_id])), self._learner(lab_id, {})

        def observe() -> Observations:
            with (
                self._sandbox.worker_group() as start,
                closing(LearnerClient(start, learner, Limits(cell_seconds=300))) as kernel,
            ):
                for cell in cells:
                    try:
                        if raised := kernel.run(cell):
                            raise WorkerStopped(f"raised {raised[0]}")
                    except WorkerStopped as stopped:
                        raise GraderFault(f"Its cell {cell.number} {stopped}.") from None
                shown = kernel.send({})
                return Observations(observed=shown.observed, reveals=shown.reveals)

        def observe_twice_if_needed() -> Observations:
            try:
                return observe()
            except GraderFault:
                return observe()

        return self._run_cache.get_or_run(
            Observations, [[cell.source for cell in cells], learner], observe_twice_if_needed
        )

    def _run(
        self, lab_id: str, cells: Sequence[Cell], changed: Sequence[Cell], learner: dict[str, Any],
        setup: dict[str, Any], again: bool = False,
    ) -> Findings:  # fmt: skip
        exercises, limits = self._labs[lab_id].lab.exercises, self._limits
        # An instructor's check may depend on who the student is. Ours do only where they set an identity.
        known = {} if self._labs[lab_id].own_module or again else self._verdicts
        try:
            with (
                self._sandbox.worker_group() as start,
                closing(JudgeClient(start, setup, limits, known)) as judge,
            ):
                findings = NotebookRun(exercises, start, learner, judge, limits).findings(cells, changed)
        except GraderFault as fault:
            findings = Findings(faults=[readable(str(fault))])
        if self._interrupted.is_set():  # Its processes were killed, so its result means nothing.
            raise GraderFault("Grading was interrupted.")
        return findings

    def _learner(self, lab_id: str, files: Mapping[str, bytes]) -> dict[str, Any]:
        return {
            "lab": serialise_lab(self._labs[lab_id], private=False),
            "files": {name: base64.b64encode(content).decode() for name, content in files.items()},
            "private": self._private(lab_id),
        }


def _digest_of(exercise: str, changed: Sequence[Cell], files: Mapping[str, str]) -> str:
    """Of the learner's code from which the answer is made. Comments and other answers do not count."""
    statements = [statement for cell in changed for statement in split(cell.source)]
    names = sources_of([exercise], statements)
    code = [[*sorted(one.definitions)] for one in statements if one.sets & names]
    return digest(json.dumps([code, files], sort_keys=True).encode())
