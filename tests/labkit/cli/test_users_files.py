"""No command loses a user's file, or ends in a traceback, whatever is in its way."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest

from labkit.course.catalog import find
from labkit.workspace.folder import Workspace
from tests.labkit.grading.classroom import bare_notebook, write
from tests.labs import labkit

LAB = find("0.2").notebook
QUICK = bare_notebook('import labkit\nif False:\n    labkit.start("0.2")')  # It starts no stack.


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def workspace(tmp_path):
    Workspace(tmp_path / "workspace").install([find("0.2")])
    path = tmp_path / "workspace" / LAB.name
    path.write_text(path.read_text("utf-8").replace("maxTokens: 50", "maxTokens: 5"), "utf-8")
    return path.parent


def test_run_does_not_replace_a_workspaces_lab(workspace):
    before = files_in(workspace)
    result = labkit("run", LAB, "--out", workspace)
    assert (result.returncode, files_in(workspace)) == (2, before)
    assert f"would overwrite that workspace's {LAB.name}" in result.stderr


def test_run_keeps_an_executed_notebook_that_was_edited(tmp_path):
    write(tmp_path, {"a.ipynb": QUICK, "b.ipynb": QUICK})
    assert "Replaced" not in labkit("run", ".", "--out", "out", cwd=tmp_path).stdout
    (tmp_path / "out/a.ipynb").write_text("my notes")
    result = labkit("run", ".", "--out", "out", cwd=tmp_path)
    (kept,) = tmp_path.glob("out/.labkit/kept/*/*")
    assert (result.returncode, kept.read_text()) == (0, "my notes")
    assert str(kept.parent.relative_to(tmp_path)) in result.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", LAB, "--out", "out"], f"out/{LAB.name}: Is a directory"),
        (["run", LAB, "--out", "lock"], "Cannot use lock"),
        (["up", "--free-ports", "--state", "."], "holds lock"),
    ],
)
def test_a_name_that_is_taken_is_refused_before_any_work(tmp_path, arguments, cause):
    before = files_in(write(tmp_path, {f"out/{LAB.name}/mine.txt": "mine", "lock": "mine"}))
    result = labkit(*arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout, files_in(tmp_path)) == (2, "", before)
    assert cause in result.stderr


@pytest.mark.parametrize("command", ["init workspace", "reset 0.2", "reset 0.2 desk_limit"])
def test_a_full_disk_is_a_message_and_changes_nothing(workspace, command):
    def with_no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    before = files_in(workspace)
    result = labkit(*command.split(), cwd=workspace.parent, preexec_fn=with_no_room)
    assert (result.returncode, files_in(workspace)) == (2, before)
    assert result.stderr.startswith("labkit: Cannot write workspace/") and result.stderr.count("\n") == 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="only Linux has a device that is always full")
def test_an_error_that_names_no_file_is_a_message():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "labkit", "eval", "--show-cases"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2
    assert result.stderr.startswith("labkit: Cannot write a file") and result.stderr.count("\n") == 1
