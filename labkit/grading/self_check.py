"""What a learner's packed work still lacks, found by the grader's own run of it."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from labkit.course.catalog import Entry
from labkit.course.outcomes import share_of_points
from labkit.grading.intake.students import all_yours, find_submissions
from labkit.grading.intake.work import Work
from labkit.grading.labs import private_exercises
from labkit.grading.marking.cache import RunCache
from labkit.grading.marking.runner import SandboxRunner
from labkit.grading.marking.scoring import predictions_made
from labkit.grading.marks import Student
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.process import Sandbox
from labkit.grading.submit import Packed


@dataclass
class Gaps:
    lab: str
    unanswered: list[str] = field(default_factory=list)
    not_passing: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def may_run(folder: Path, labs: Mapping[str, Entry], sandbox: Sandbox) -> bool:
    no_marks = folder / ".labkit" / "marks"  # It is left out. The rest of .labkit says whose work this is.
    return not sandbox.refusal or all_yours(find_submissions([folder], labs, no_marks))


def gaps_in(packed: Packed, labs: Mapping[str, Entry], sandbox: Sandbox) -> Iterator[Gaps]:
    work = Work(packed.files, labs)
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        runner = SandboxRunner(labs, Limits(), sandbox, RunCache(Path(scratch), fresh=True))
        try:
            yield from pool.map(lambda lab_id: _gaps(labs[lab_id], work, runner), packed.labs)
        except BaseException:
            runner.interrupt()
            raise


def _gaps(entry: Entry, work: Work, runner: SandboxRunner) -> Gaps:
    lab, handed_in = entry.lab, work.labs[entry.id]
    findings, _ = runner.best(Student(id="", name=""), work, entry.id)
    answers, _ = predictions_made(lab, handed_in)
    gaps = Gaps(lab.id, [f"prediction {one.id}" for one in lab.questions if one.id not in answers])
    for name in (exercise.id for exercise in lab.exercises if exercise.id not in findings.passed):
        outcome = findings.outcomes.get(name)
        if runner.expected(lab.id, handed_in).get(name) == 1:
            gaps.not_passing.append(f"exercise {name} passed in Jupyter, and does not when run from the top")
        elif outcome is None:
            gaps.unanswered.append(f"exercise {name}")
        elif outcome.failure and not (name in private_exercises(entry) and outcome.doubt):
            earns = f", and earns {share_of_points(outcome.credit)}" if outcome.credit else ""
            parts = [f"exercise {name} does not pass{earns}.", outcome.credit_note]
            gaps.not_passing.append(" ".join([*filter(None, parts), f"Wanted: {outcome.failure.wanted}"]))
    gaps.notes = findings.errors if gaps.not_passing else []
    return gaps
