"""Grades a class: chooses the sandbox, and keeps every processor busy with the next notebook."""

import importlib.util
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

from labkit.course.catalog import NOTEBOOKS, Entry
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


def open_sandbox(limits: Limits, hidden: Iterable[Path], *, own_work: bool) -> Sandbox:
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
    memory: Memory, jobs: int, advance: Callable[[float], None],
) -> Results:  # fmt: skip
    """`advance` is told what share of a student has just been finished."""
    warnings.filterwarnings("ignore", module="<cell>")  # About a learner's syntax, as it is parsed.
    marker, rows = Marker(labs, rubric, sandbox, memory), []
    running: dict[Future[Row], float] = {}

    def collect() -> None:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            rows.append(future.result())
            advance(running.pop(future))

    with ThreadPoolExecutor(jobs) as pool:
        try:
            for submission in submissions:  # Read as they are needed, so memory does not grow with the class.
                student, work = submission.student, Work(submission.files, labs)
                counted = [lab_id for lab_id in work.labs if rubric.covers(lab_id)]
                rows += [
                    Row(student=student.id, lab="", status="error", max_score=0, notes=[problem])
                    for problem in work.problems
                ]
                for lab_id in counted:
                    running[pool.submit(marker.row, student, work, lab_id)] = 1 / len(counted)
                advance(0 if counted else 1)
                while len(running) > jobs:
                    collect()
            while running:
                collect()
        except BaseException:
            marker.interrupted.set()
            pool.shutdown(wait=False, cancel_futures=True)
            sandbox.close()
            raise
    return Results(
        title=rubric.title,
        labs=dict(_facts(rubric.labs or {row.lab for row in rows if row.lab}, labs, rubric)),
        students=[submission.student for submission in submissions],
        rows=sorted(rows, key=lambda row: (row.student, row.lab)),
    )


def _facts(ids: Iterable[str], labs: Mapping[str, Entry], rubric: Rubric) -> Iterator[tuple[str, LabFacts]]:
    for lab in (labs[lab_id].lab for lab_id in sorted(ids)):
        yield lab.id, LabFacts(title=lab.title, max_score=rubric.max_score(lab))


def _compile_once() -> None:
    """An install may have no .pyc files yet, and the sandbox cannot save the ones that it makes."""
    spec = importlib.util.find_spec("mcp")
    if sys.platform == "linux" and spec and spec.cached and not Path(spec.cached).exists():
        load = "from labkit.grading.worker.warm import warm; warm()"
        subprocess.run([sys.executable, "-P", "-c", load], capture_output=True)
