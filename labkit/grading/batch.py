"""Finds a class and grades it, with one notebook running on each processor."""

import hashlib
import signal
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from labkit.course.catalog import Entry, course_order
from labkit.grading.intake.returning import recognised
from labkit.grading.intake.roster import with_roster
from labkit.grading.intake.students import Submission, all_yours, find_submissions
from labkit.grading.intake.work import Work
from labkit.grading.marking.cache import RunCache
from labkit.grading.marking.marker import Marker
from labkit.grading.marks import Row, Student
from labkit.grading.results import Results
from labkit.grading.rubric import Rubric
from labkit.grading.sandbox.process import Sandbox

_WAKE_EVERY_S = 0.2
_SPARE_THREADS = 16


def find_class(
    paths: Sequence[Path], labs: Mapping[str, Entry], out: Path, roster: Path | None,
    earlier: Results | None, shard: tuple[int, int],
) -> tuple[list[Submission], list[str]]:  # fmt: skip
    """The submissions, and the ids of the students who are not on the roster."""
    # Every shard must see the same class, whatever its own folder holds.
    known = earlier.students if earlier and shard == (1, 1) else []
    submissions = recognised(find_submissions(paths, labs, out), paths, known, labs)
    return with_roster(submissions, roster) if roster else (submissions, [])


def require_sandbox(sandbox: Sandbox, submissions: Sequence[Submission]) -> None:
    """Only your own work may run where the sandbox is missing."""
    if sandbox.refusal and not all_yours(submissions):
        raise sandbox.refusal


@contextmanager
def sigterm_interrupts() -> Iterator[None]:
    """Makes SIGTERM raise KeyboardInterrupt, so that it stops grading as cleanly as Ctrl-C does."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def grade(
    submissions: Sequence[Submission], labs: Mapping[str, Entry], rubric: Rubric, sandbox: Sandbox,
    run_cache: RunCache, jobs: int, shard: tuple[int, int] = (1, 1),
    advance: Callable[[float], None] = lambda share: None, settled: Collection[tuple[str, str]] = (),
) -> Results:  # fmt: skip
    """`advance` is called with the share of the work that has just finished.

    `settled` are the students and labs that a person has looked at. Their doubts cause no second run.
    """
    warnings.filterwarnings("ignore", module="<cell>")  # Parsing a learner's code can warn.
    ours = submissions[shard[0] - 1 :: shard[1]]
    # A thread that waits for a lab's solved edition runs nothing, so other threads take its place.
    marker, threads = (
        Marker(labs, rubric, sandbox, run_cache, jobs, settled),
        1 if jobs == 1 else jobs + _SPARE_THREADS,
    )
    rows = _mark_all(ours, labs, rubric, marker, threads, advance)
    results = results_of([submission.student for submission in submissions], rows, labs, rubric, shard)
    return results.replaced(reveals=marker.reveals)


def counted_labs(work: Work, rubric: Rubric) -> list[str]:
    """The labs of one student that are marked. They do not depend on what others handed in."""
    handed_in = sorted(work.labs, key=course_order)
    if rubric.labs:
        return [lab_id for lab_id in handed_in if lab_id in rubric.labs]
    return [lab_id for lab_id in handed_in if work.labs[lab_id].begun] or handed_in


def unreadable(student: Student, work: Work) -> list[Row]:
    """A row for the files that match no lab, if there are such files."""
    row = Row(student=student.id, lab="", status="error", max_score=0, notes=work.problems)
    return [row] if work.problems else []


def results_of(
    students: Sequence[Student], rows: Sequence[Row], labs: Mapping[str, Entry], rubric: Rubric,
    shard: tuple[int, int] = (1, 1),
) -> Results:  # fmt: skip
    """`students` is the whole class, and `rows` are those of the shard."""
    counted = sorted(rubric.labs or {row.lab for row in rows if row.lab}, key=course_order)
    everyone = [student.id for student in students]
    return Results(
        **rubric.recorded(),
        batch=hashlib.sha256(f"{everyone} {rubric.model_dump_json()}".encode()).hexdigest()[:16],
        shard=shard,
        labs={lab_id: rubric.facts(labs[lab_id].lab) for lab_id in counted},
        students=list(students[shard[0] - 1 :: shard[1]]),
        rows=sorted(rows, key=lambda row: (row.student, row.lab)),
    )


def _mark_all(
    submissions: Sequence[Submission], labs: Mapping[str, Entry], rubric: Rubric, marker: Marker,
    threads: int, advance: Callable[[float], None],
) -> list[Row]:  # fmt: skip
    rows: list[Row] = []
    running: dict[Future[Row], float] = {}
    finished: SimpleQueue[Future[Row]] = SimpleQueue()

    def collect_down_to(most: int) -> None:
        while len(running) > most:
            # A signal that arrives just before a wait does not end it, so each wait is short.
            with suppress(Empty):
                future = finished.get(timeout=_WAKE_EVERY_S)
                rows.append(future.result())
                advance(running.pop(future))

    with ThreadPoolExecutor(threads) as pool:
        try:
            # Each is read only when it is needed, so memory use does not grow with the class.
            for submission in submissions:
                student, work = submission.student, Work(submission.files, labs)
                counted = counted_labs(work, rubric)
                for lab_id in counted:
                    future = pool.submit(marker.row, student, work, lab_id)
                    running[future] = 1 / len(counted) / len(submissions)
                    future.add_done_callback(finished.put)
                rows += unreadable(student, work)
                advance(0 if counted else 1 / len(submissions))
                collect_down_to(threads)
            collect_down_to(0)
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            marker.interrupt()
            raise
    return rows
