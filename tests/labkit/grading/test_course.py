"""The bundled course, through the grader."""

from labkit.course.catalog import entries
from labkit.workspace.folder import Workspace
from tests.labkit.grading.classroom import grade


def test_every_solved_lab_earns_everything_and_every_untouched_one_nothing(sandbox, tmp_path):
    for edition in ("solved", "untouched"):
        Workspace(tmp_path / edition).install(entries().values(), solved=edition == "solved")
        results = grade(tmp_path / edition, entries(), sandbox, tmp_path / "out", predictions="accuracy")
        assert list(results.labs) == list(entries())
        for row in results.rows:
            lost = [mark for mark in (*row.exercises, *row.predictions) if mark.score < mark.max_score]
            assert (row.status, row.notes) == ("graded", []), row.lab
            assert lost == [] if edition == "solved" else row.score == 0
