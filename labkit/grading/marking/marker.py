"""Marks one student at a time. Many threads share one Marker."""

import base64
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, closing
from functools import cache
from typing import Any, Protocol

from pydantic import BaseModel, JsonValue

from labkit.course.catalog import Entry
from labkit.course.editions import solved_edition
from labkit.course.questions import Sentence
from labkit.grading.intake.notebooks import Cell, code_cells
from labkit.grading.intake.work import Attempt, Work
from labkit.grading.labs import packed
from labkit.grading.marking import scoring
from labkit.grading.marking.borrowing import borrowings, withheld
from labkit.grading.marking.examination import Examination, Findings
from labkit.grading.marking.kernel import GraderFault, Kernel
from labkit.grading.marking.memory import Memory
from labkit.grading.marking.plan import Handout, plan
from labkit.grading.results import Row, Student, readable
from labkit.grading.rubric import Rubric
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.watched import Stopped, Watched
from stack.errors import StackError

MAX_ATTEMPTS = 5
NO_PREDICTIONS = "No prediction was found. If the outputs were cleared, `labkit submit` still packs them."


class Sandbox(Protocol):
    confined: bool

    def room(self) -> AbstractContextManager[Callable[[], Watched]]: ...

    def close(self) -> None: ...


class Truths(BaseModel):
    observed: dict[str, JsonValue]


class Marker:
    def __init__(self, labs: Mapping[str, Entry], rubric: Rubric, sandbox: Sandbox, memory: Memory) -> None:
        self._interrupted = threading.Event()
        self._labs, self._rubric, self._sandbox, self._memory = labs, rubric, sandbox, memory
        self._handout = cache(lambda lab_id: Handout.of(labs[lab_id]))
        self._truths: dict[str, Truths | str] = {}
        self._observing = {lab_id: threading.Lock() for lab_id in labs}

    def interrupt(self) -> None:
        self._interrupted.set()
        self._sandbox.close()

    def row(self, student: Student, work: Work, lab_id: str) -> Row:
        most, problems = self._rubric.max_score(self._labs[lab_id].lab), work.labs[lab_id].problems
        row = Row(student=student.id, lab=lab_id, status="error", max_score=most, notes=problems)
        if not work.labs[lab_id].attempts:
            return row
        try:
            return self._marked(row.model_copy(deep=True), student, work)
        except (StackError, OSError):  # The sandbox or the --out folder is gone, and that is so for everyone.
            raise
        except Exception as error:
            cause = readable(f"{type(error).__name__}: {error}")
            row.notes.insert(0, f"The grader failed on this notebook. {cause}")
            return row

    def _marked(self, row: Row, student: Student, work: Work) -> Row:
        lab_id = row.lab
        lab, handed_in = self._labs[lab_id].lab, work.labs[lab_id]
        # Two copies of the same code are one attempt, and an untouched one is tried last.
        plans = {tuple(plan(self._handout(lab_id), one.cells)): one for one in handed_in.attempts}
        tried = sorted(plans.items(), key=lambda item: not item[0])[:MAX_ATTEMPTS]
        examined = [(self._examine(student, work, lab_id, one, list(cells)), one) for cells, one in tried]
        findings, best = max(examined, key=lambda item: scoring.points(lab, item[0]))
        answers, impossible = scoring.predictions_made(lab, handed_in)
        predicted = any(q.id in answers and not isinstance(q, Sentence) for q in lab.questions)
        solvable = self._labs[lab_id].solution.exists() or self._rubric.prediction_rule(lab_id) == "accuracy"
        truths = self._truths_of(lab_id) if predicted and solvable else Truths(observed={})
        doubts = findings.doubts
        if scoring.points(lab, findings) and (borrowed := borrowings(self._labs[lab_id], best.cells)):
            doubts += borrowed
            findings = withheld(findings, borrowed[0])
        if not (student.canvas_id or student.moodle_id) and (apart := handed_in.kept_apart):
            doubts.append(
                f"{apart[0]} and {apart[1]} were taken to be by one student. "
                "If they are not, grade the folder or zip that directly holds the students."
            )
        if len(plans) > MAX_ATTEMPTS:
            doubts.append(f"Only {MAX_ATTEMPTS} of {len(plans)} different attempts were graded.")
        elif len(plans) > 1:
            row.notes.append(f"Of {len(plans)} different attempts, the best counts: {best.path}.")
        if isinstance(truths, str):
            doubts.append(truths)
            if self._rubric.prediction_rule(lab_id) == "accuracy":
                row.notes += doubts
                return row
        row.status = "review" if doubts or handed_in.problems else "graded"
        row.file, row.doubts, row.notes = str(best.path), doubts, row.notes + findings.troubles + impossible
        counted = self._rubric.prediction_rule(lab_id) != "ignored" and any(q.points for q in lab.questions)
        if counted and findings.outcomes and not (answers or impossible):
            row.notes.append(NO_PREDICTIONS)
        row.exercises = scoring.exercise_marks(lab, findings, self._rubric)
        observed = {} if isinstance(truths, str) else truths.observed
        row.predictions = scoring.prediction_marks(lab, answers, observed, self._rubric)
        return row

    def _examine(
        self, student: Student, work: Work, lab_id: str, attempt: Attempt, cells: list[Cell]
    ) -> Findings:
        if not cells:
            return Findings()
        entry, limits, handout = self._labs[lab_id], self._rubric.limits, self._handout(lab_id)
        learner = self._learner(entry, work.companions(attempt), observing=False)
        aliases = [name for name in (student.name, student.moodle_id) if name and student.roster_id]
        judge = {"lab": packed(entry, private=True), "student": student.roster_id, "aliases": aliases}

        def examine() -> Findings:
            with self._sandbox.room() as start:
                examination = Examination(Kernel(start, learner, limits), start, judge, limits)
                findings = examination.conduct(cells, handout, [item.id for item in entry.lab.exercises])
            if self._interrupted.is_set():  # Its processes were killed from outside, which is no finding.
                raise GraderFault("Grading was interrupted.")
            return findings

        sources = [[cell.number, cell.source] for cell in cells]
        inputs = [student.id, sources, sorted(handout.starters), learner, judge, limits.model_dump()]
        return self._memory.recall(Findings, inputs, examine, settled=lambda findings: not findings.doubts)

    def _truths_of(self, lab_id: str) -> Truths | str:
        """What the solved edition observed, or why it could not."""
        with self._observing[lab_id]:
            if lab_id not in self._truths:
                try:
                    self._truths[lab_id] = self._observe(self._labs[lab_id])
                except (GraderFault, StackError) as error:
                    self._truths[lab_id] = (
                        f"Predictions could not be compared with the solved edition. {error}"
                    )
            return self._truths[lab_id]

    def _observe(self, entry: Entry) -> Truths:
        cells, learner = code_cells(solved_edition(entry)), self._learner(entry, {}, observing=True)

        def observe() -> Truths:
            with (
                self._sandbox.room() as start,
                closing(Kernel(start, learner, Limits(cell_seconds=300))) as kernel,
            ):
                for cell in cells:
                    try:
                        if raised := kernel.run(cell).raised:
                            raise Stopped(f"raised {raised[0]}")
                    except Stopped as stopped:  # Students read this, so it does not quote the cell.
                        raise GraderFault(f"Its cell {cell.number} {stopped}.") from None
                return Truths(observed=kernel.ask("observed").truths)

        return self._memory.recall(Truths, [[cell.source for cell in cells], learner], observe)

    def _learner(self, entry: Entry, files: Mapping[str, bytes], observing: bool) -> dict[str, Any]:
        return {
            "lab": packed(entry, private=False),
            "files": {name: base64.b64encode(content).decode() for name, content in files.items()},
            "confined": self._sandbox.confined,
            "observing": observing,
        }
