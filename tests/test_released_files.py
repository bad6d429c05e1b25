"""What commit 77353d7 stored opens, runs and grades as it did then."""

import csv
import shutil
from pathlib import Path

import pytest

from labkit.course.catalog import find
from labkit.observe.database import query
from labkit.wire import a2a
from labkit.wire.client import client_for
from labkit.workspace.folder import Workspace
from labkit.workspace.start_page import overview
from stack.launcher import Stack
from tests.labs import labkit

RELEASED = Path(__file__).parent / "fixtures" / "77353d7"


@pytest.fixture
def released(tmp_path):
    for name in ("workspace", "marks", "state"):
        shutil.unpack_archive(RELEASED / f"{name}.zip", tmp_path / name)
    return tmp_path


def grades(folder):
    rows = csv.DictReader((folder / "grades.csv").read_text("utf-8").splitlines())
    columns = ("lab", "score", "max_score", "status", "exercises_passed", "predictions_right")
    return [[row[column] for column in columns] for row in rows]


@pytest.mark.slow
def test_the_workspace_earns_the_same_marks_before_and_after_an_update(released):
    then = grades(released / "marks")
    (released / "rubric.yaml").write_text("exercise_share: 0\nlabs: ['0.2', '5.1', '5.3', '9.4']")
    for _ in range(2):
        command = ["grade", "workspace", "--rubric", "rubric.yaml", "--out", "marks", "--no-sandbox"]
        result = labkit(*command, cwd=released)
        assert (result.returncode, grades(released / "marks")) == (0, then), result.stderr
        outcomes = Workspace(released / "workspace").install([find(row[0]) for row in then], merging=True)
    assert "written" not in outcomes.values()


@pytest.mark.slow
def test_its_notebooks_run_with_their_predictions(released):
    assert "| 3 of 3 | 1 of 1 | ✓ done" in overview(released / "workspace").text
    result = labkit("run", released / "workspace")
    assert result.returncode == 0, result.stdout
    opened = [line.rpartition(", ")[2] for line in result.stdout.splitlines()]
    assert opened == [f"{counts} reveals opened)" for counts in ("3 of 3", "0 of 9", "3 of 18", "4 of 4")]


def test_the_state_folder_keeps_its_keys_log_and_audit_and_its_paused_task_goes_on(released):
    api_key = (released / "state/keys/api-key").read_text()
    services = ["gateway", "agent", "tools", "model", "guard"]
    with Stack(services, profile="secured", state=released / "state") as stack, client_for(stack) as http:
        assert stack.credentials.api_key == api_key
        assert [line["http.status"] for line in stack.access_log() if line["listener"] == "a2a"] == [200] * 3
        (paused,) = query(stack, "SELECT id FROM tasks WHERE state LIKE '%input%'")["id"]
        http.headers["Authorization"] = f"Bearer {stack.token('ops-admin')}"
        task = a2a.task(http.post(stack.urls["gateway_a2a"], json=a2a.rpc("tasks/get", id=paused)))
        approved = a2a.task(http.post(stack.urls["gateway_a2a"], json=a2a.confirm(task, "It is failing.")))
        assert a2a.state(approved) == "completed"
        assert list(query(stack, "SELECT target FROM audit_log")["target"]) == ["inventory", "checkout"]
