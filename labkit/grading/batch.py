"""Grades a class: chooses the sandbox, and keeps every processor busy with the next notebook."""

import hashlib
import importlib.util
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

from labkit.course.catalog import NOTEBOOKS, Entry, course_order, entries, own_entries
from labkit.errors import LabError
from labkit.grading.intake.students import Submission
from labkit.grading.intake.work import Work
from labkit.grading.marking.marker import Marker, Sandbox
from labkit.grading.marking.memory import Memory
from labkit.grading.results import LabFacts, Results, Row
from labkit.grading.rubric import Rubric
from labkit.grading.sandbox.bubblewrap import Bubblewrap, NoSandbox
from labkit.grading.sandbox.limits import Limits
from labkit.grading.sandbox.spawned import Spawned
from labkit.grading.worker.labs import packed, unpacked


def gradable_labs(own_folder: Path | None) -> dict[str, Entry]:
    """An instructor's labs are loaded now, so that a fault in one stops the run before it starts."""
    own = own_entries(own_folder) if own_folder else {}
    for entry in own.values():
        if entry.lab and not entry.notebook.exists():
            raise LabError(f"{entry.own_module} has no notebook {entry.notebook.name} beside it.")
        unpacked(packed(entry, private=True))
    return entries() | own


def open_sandbox(limits: Limits, hidden: Iterable[Path], own_work: bool) -> Sandbox:
    try:
        _compile_once()
        return Bubblewrap(limits, [NOTEBOOKS, *hidden])
    except NoSandbox as cause:
        if own_work:
            return Spawned(limits)
        raise LabError(
            f"Submissions are other people's code, and there is no sandbox to run them in: {cause}.\n"
            "On Debian or Ubuntu, including under WSL 2: sudo apt install bubblewrap\n"
            "On Ubuntu 24.04, also: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0\n"
            "On macOS, use a Linux virtual machine, or the workflow from `labkit workflow`.\n"
            "--no-sandbox runs them with all your files, network and rights."
        ) from None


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


def _compile_once() -> None:
    """An install may have no .pyc files yet, and the sandbox cannot save the ones that it makes."""
    spec = importlib.util.find_spec("mcp")
    if sys.platform == "linux" and spec and spec.cached and not Path(spec.cached).exists():
        load = "from labkit.grading.worker.warm import warm; warm()"
        subprocess.run([sys.executable, "-P", "-c", load], capture_output=True)
