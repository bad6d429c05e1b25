"""The program in Gradescope's container. It grades /autograder/submission into results/results.json."""

import json
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from labkit.files import write_atomically
from labkit.grading import batch
from labkit.grading.deadline import Deadline
from labkit.grading.intake.files import in_folder
from labkit.grading.intake.work import Work
from labkit.grading.labs import gradable_labs
from labkit.grading.lms.gradescope import results_json
from labkit.grading.marking.cache import RunCache
from labkit.grading.marking.marker import Marker
from labkit.grading.marks import Row, Student
from labkit.grading.reports.terminal import summary
from labkit.grading.results import Results
from labkit.grading.rubric import Rubric, read_rubric
from labkit.grading.sandbox.choice import open_sandbox
from labkit.grading.sandbox.limits import Limits
from labkit.grading.standing import Standing
from labkit.grading.text import comparable
from labkit.grading.times import read_time

# Gradescope's default container has 768 MB, which also holds the grader and the files that cells write.
# With half a processor, a second of work takes two, and one lab must leave time for the others.
_CONTAINER_LIMITS = {"memory_mb": 512, "disk_mb": 32, "notebook_seconds": 60, "check_seconds": 90}
_USABLE_TIME = 0.9  # The rest of Gradescope's timeout is for starting and stopping.
_STOPPED = "The autograder stopped before this was graded. Tell your instructor."
_OUT_OF_TIME = "The autograder ran out of time before this was graded. Tell your instructor."


def main(root: Path) -> None:
    started = time.monotonic()
    metadata = json.loads((root / "submission_metadata.json").read_bytes())
    user = (metadata.get("users") or [{}])[0]
    roster_id = str(user.get("sid") or user.get("email") or "test student")
    student = Student(
        id=roster_id, name=roster_id, roster_id=roster_id, handed_in=metadata.get("created_at") or ""
    )
    _write(root, Standing(student=student, rows=[_not_graded(student, "", 0, _STOPPED)]))

    own_labs, rubric_file = root / "source" / "labs", root / "source" / "rubric.yaml"
    labs = gradable_labs(own_labs if own_labs.is_dir() else None)
    rubric = _for_the_container(read_rubric(rubric_file, labs) if rubric_file.exists() else Rubric())
    deadline = _deadline_for(student, rubric.deadline, metadata)
    work = Work(in_folder(root / "submission"), labs)
    counted, finished = batch.counted_labs(work, rubric), dict[str, Row]()

    def publish(cause: str) -> Results:
        rows = [
            finished.get(lab) or _not_graded(student, lab, rubric.max_score(labs[lab].lab), cause)
            for lab in counted
        ]
        results = batch.results_of([student], rows + batch.unreadable(student, work), labs, rubric)
        results = results.replaced(deadline=deadline)
        _write(root, results.standings[0])
        return results

    publish(_STOPPED)
    stop_at = started + 60 * rubric.gradescope_minutes * _USABLE_TIME
    # The container holds only this submission. Without bubblewrap, users protect the judge and the results.
    sandbox = open_sandbox(rubric.limits, [root], separate_users=True)
    with closing(sandbox), tempfile.TemporaryDirectory() as scratch:
        if not sandbox.confined:
            root.chmod(0o700)
        marker = Marker(labs, rubric, sandbox, RunCache(Path(scratch), fresh=True))
        with _stopped_after(stop_at - time.monotonic()):
            for lab in counted:
                finished[lab] = marker.row(student, work, lab)
                publish(_STOPPED)
        results = publish(_OUT_OF_TIME)
    # Gradescope shows this output to the instructor alone.
    print(*summary(results, [student.id]), sep="\n")


def _deadline_for(student: Student, deadline: Deadline, metadata: dict[str, Any]) -> Deadline:
    """Gradescope's due date counts if the rubric has none. A group has its longest extension."""

    def due_date(holder: dict[str, Any]) -> datetime | None:
        written = (holder.get("assignment") or {}).get("due_date")
        return read_time(written) if written else None

    users, usual = metadata.get("users") or [], due_date(metadata)
    names = {comparable(str(user.get(key))) for user in users for key in ("sid", "email", "name")}
    ends = [end for name, end in deadline.extensions.items() if comparable(name) in names]
    ends = ends or [end for end in map(due_date, users) if end and usual and end > usual]
    extensions = {student.id: max(ends)} if ends else {}
    return deadline.model_copy(
        update={"due": deadline.due or usual, "extensions": extensions, "handed_in": {}}
    )


def _for_the_container(rubric: Rubric) -> Rubric:
    limits = Limits.model_validate(_CONTAINER_LIMITS | rubric.limits.model_dump(exclude_unset=True))
    return rubric.model_copy(update={"limits": limits})


@contextmanager
def _stopped_after(seconds: float) -> Iterator[None]:
    """Leaves the block when the time is up, or when the container is asked to stop."""
    timer = threading.Timer(seconds, signal.pthread_kill, [threading.get_ident(), signal.SIGTERM])
    with batch.sigterm_interrupts(), suppress(KeyboardInterrupt):
        try:
            timer.start()
            yield
        finally:
            timer.cancel()


def _not_graded(student: Student, lab: str, max_score: float, cause: str) -> Row:
    return Row(student=student.id, lab=lab, status="error", max_score=max_score, notes=[cause])


def _write(root: Path, standing: Standing) -> None:
    (root / "results").mkdir(exist_ok=True)
    write_atomically(root / "results" / "results.json", results_json(standing))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
