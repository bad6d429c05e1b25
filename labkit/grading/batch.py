"""Grades a class, keeping every processor busy with the next notebook."""

import hashlib
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from labkit.course.catalog import Entry, course_order
from labkit.grading.intake.students import Submission
from labkit.grading.intake.work import Work
from labkit.grading.marking.marker import Marker, Sandbox
from labkit.grading.marking.memory import Memory
from labkit.grading.results import LabFacts, Results, Row
from labkit.grading.rubric import Rubric


def grade(
    submissions: Sequence[Submission], labs: Mapping[str, Entry], rubric: Rubric, sandbox: Sandbox,
    memory: Memory, jobs: int, shard: tuple[int, int] = (1, 1),
    advance: Callable[[float], None] = lambda share: None,
) -> Results:  # fmt: skip
    """`advance` is told what share of the work has just been finished."""
    warnings.filterwarnings("ignore", module="<cell>")  # About a learner's syntax, as it is parsed.
    ours = submissions[shard[0] - 1 :: shard[1]]
    rows = _mark_all(ours, labs, rubric, Marker(labs, rubric, sandbox, memory), jobs, advance)
    counted = [
        labs[lab].lab for lab in sorted(rubric.labs or {r.lab for r in rows if r.lab}, key=course_order)
    ]
    everyone = [submission.student.id for submission in submissions]
    return Results(
        title=rubric.title,
        batch=hashlib.sha256(f"{everyone} {rubric.model_dump_json()}".encode()).hexdigest()[:16],
        shard=shard,
        labs={lab.id: LabFacts(title=lab.title, max_score=rubric.max_score(lab)) for lab in counted},
        students=[submission.student for submission in ours],
        rows=sorted(rows, key=lambda row: (row.student, row.lab)),
    )


def _mark_all(
    submissions: Sequence[Submission], labs: Mapping[str, Entry], rubric: Rubric, marker: Marker, jobs: int,
    advance: Callable[[float], None],
) -> list[Row]:  # fmt: skip
    rows: list[Row] = []
    running: dict[Future[Row], float] = {}

    def collect_down_to(most: int) -> None:
        while len(running) > most:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                rows.append(future.result())
                advance(running.pop(future))

    with ThreadPoolExecutor(jobs) as pool:
        try:
            for submission in submissions:  # Read as they are needed, so memory does not grow with the class.
                student, work = submission.student, Work(submission.files, labs)
                counted = [lab_id for lab_id in work.labs if rubric.covers(lab_id)]
                for lab_id in counted:
                    running[pool.submit(marker.row, student, work, lab_id)] = (
                        1 / len(counted) / len(submissions)
                    )
                if work.problems:
                    rows.append(
                        Row(student=student.id, lab="", status="error", max_score=0, notes=work.problems)
                    )
                advance(0 if counted else 1 / len(submissions))
                collect_down_to(jobs)
            collect_down_to(0)
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            marker.interrupt()
            raise
    return rows
