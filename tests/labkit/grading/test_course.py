"""The bundled course, through the grader."""

import re
from pathlib import Path

from labkit import labs
from labkit.course.catalog import entries, find
from labkit.course.editions import solution
from labkit.grading.marking.judge_client import JudgeClient
from labkit.workspace.folder import Workspace
from tests.labkit.grading.classroom import bare_notebook, grade, write


def test_every_solved_lab_earns_everything_and_every_untouched_one_nothing(sandbox, tmp_path):
    for edition in ("solved", "untouched"):
        Workspace(tmp_path / edition).install(entries().values(), solved=edition == "solved")
        results = grade(tmp_path / edition, entries(), sandbox, tmp_path / "out", predictions="accuracy")
        assert list(results.labs) == list(entries())
        for row in results.rows:
            lost = [mark for mark in (*row.exercises, *row.predictions) if mark.score < mark.max_score]
            assert (row.status, row.notes) == ("graded", []), row.lab
            assert lost == [] if edition == "solved" else row.score == 0


def test_an_answer_that_students_share_is_judged_once_and_another_is_not(sandbox, tmp_path, monkeypatch):
    judged, real = [], JudgeClient._judged
    monkeypatch.setattr(JudgeClient, "_judged", lambda *given: judged.append(given[1]) or real(*given))
    right = solution(find("0.2")).exercises["desk_limit"]
    answers = {"a": right, "b": f"mine = 1\n{right}", "c": right.replace("60s", "59s")}
    start = 'import labkit\nlab = labkit.start("0.2")'
    files = {f"{name}/lab.ipynb": bare_notebook(start, source) for name, source in answers.items()}
    rows = grade(write(tmp_path / "class", files), entries(), sandbox, tmp_path / "out", jobs=1).rows
    assert ([row.exercises[0].passed for row in rows], len(judged)) == ([True, True, False], 2)


def test_a_bundled_check_that_asks_who_the_student_is_sets_an_identity():
    """The grader relies on that when it shares a verdict."""
    sources = [path.read_text("utf-8") for path in Path(labs.__path__[0]).rglob("*.py")]
    asking = [text for text in sources if re.search(r"\.(student|aliases)\b", text)]
    assert asking and all("trial.identity" in text for text in asking)
