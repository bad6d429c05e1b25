"""Grades /autograder/submission into /autograder/results/results.json."""

import json
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from labkit.grading import batch
from labkit.grading.intake.files import in_folder
from labkit.grading.intake.students import Submission
from labkit.grading.labs import gradable_labs
from labkit.grading.marking.marker import Sandbox
from labkit.grading.marking.memory import Memory
from labkit.grading.reports.gradescope import results_json
from labkit.grading.results import Student
from labkit.grading.rubric import Rubric, read_rubric
from labkit.grading.sandbox.bubblewrap import Bubblewrap, NoSandbox
from labkit.grading.sandbox.spawned import Spawned


def main(root: Path) -> None:
    own_labs, rubric_file = root / "source" / "labs", root / "source" / "rubric.yaml"
    labs = gradable_labs(own_labs if own_labs.is_dir() else None)
    rubric = read_rubric(rubric_file, labs) if rubric_file.exists() else Rubric()
    user = (json.loads((root / "submission_metadata.json").read_bytes()).get("users") or [{}])[0]
    roster_id = str(user.get("sid") or user.get("email") or "test student")
    submission = Submission(Student(id=roster_id, name=roster_id, roster_id=roster_id))
    submission.files = in_folder(root / "submission")
    sandbox: Sandbox
    try:
        sandbox = Bubblewrap(rubric.limits, [root])
    except NoSandbox:
        # The container is this one submission's. What is left to protect is the judge and the results.
        root.chmod(0o700)
        sandbox = Spawned(rubric.limits, as_strangers=True)
    with closing(sandbox), tempfile.TemporaryDirectory() as scratch:
        memory = Memory(Path(scratch), fresh=True)
        results = batch.grade([submission], labs, rubric, sandbox, memory, jobs=1)
    (root / "results").mkdir(exist_ok=True)
    (root / "results" / "results.json").write_bytes(results_json(results.standings[0]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
