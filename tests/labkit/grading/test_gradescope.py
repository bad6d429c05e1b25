"""The autograder, when Gradescope's container is small or its time runs out."""

import json
import signal

import pytest

from labkit.course.catalog import find
from labkit.errors import LabError
from labkit.grading import autograder, batch
from tests.labkit.grading.classroom import MOTTO, notebook, write, write_tiny_lab


def container(root, rubric, files):
    write_tiny_lab(root / "source/labs")
    write(root / "submission", files)
    return write(root, {"source/rubric.yaml": rubric, "submission_metadata.json": "{}"})


def results(root):
    return json.loads((root / "results/results.json").read_bytes())


def test_the_limits_fit_the_default_container_unless_the_rubric_sets_them(shared_sandbox, tmp_path):
    autograder.main(
        container(tmp_path, "limits: {notebook_seconds: 300}\npoints: 70", {"x.ipynb": notebook(MOTTO)})
    )
    assert [(limits.memory_mb, limits.notebook_seconds) for limits in shared_sandbox] == [(512, 300)]
    assert results(tmp_path)["score"] == 20


def test_there_are_results_before_anything_can_fail(tmp_path):
    with pytest.raises(LabError):
        autograder.main(container(tmp_path, "labs: [absent]", {}))
    assert results(tmp_path)["output"].startswith("NOT GRADED")


def test_a_stop_keeps_what_was_earned(shared_sandbox, tmp_path, monkeypatch):
    def stopped_in_the_second_lab(marker, student, work, lab_id):
        on_disk.append(results(tmp_path))
        if len(on_disk) == 2:
            signal.raise_signal(signal.SIGTERM)
        return marked(marker, student, work, lab_id)

    on_disk, marked = [], batch.Marker.row
    monkeypatch.setattr(batch.Marker, "row", stopped_in_the_second_lab)
    monkeypatch.setattr(batch, "counted_labs", lambda *_: ["10.2", "0.2"])
    files = {"x.ipynb": notebook(MOTTO), "y.ipynb": find("0.2").notebook.read_bytes()}
    autograder.main(container(tmp_path, "title: Labs", files))
    found = [(one["score"], one["output"].count("NOT GRADED")) for one in (*on_disk, results(tmp_path))]
    assert found == [(0, 2), (2, 1), (2, 1)]
    assert "NOT GRADED: Lab 0.2: The autograder ran out of time" in results(tmp_path)["output"]


def test_it_stops_by_itself_before_the_timeout(shared_sandbox, tmp_path):
    rubric = "gradescope_minutes: 0.02\nlimits: {cell_seconds: 9999, notebook_seconds: 9999}"
    autograder.main(
        container(tmp_path, rubric, {"x.ipynb": notebook("import signal; signal.pause()", MOTTO)})
    )
    assert "Lab 10.2: The autograder ran out of time" in results(tmp_path)["output"]
