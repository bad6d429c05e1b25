import os
import subprocess
import sys
from pathlib import Path

from labkit.workspace.folder import Workspace
from tests.course.rules import each_lab_slowly


@each_lab_slowly
def test_the_solved_edition_matches_the_live_stack_under_nbval(entry, tmp_path):
    Workspace(tmp_path).install([entry], solved=True)
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-qx", entry.notebook.name]
    command += ["-p", "tests.course.no_secrets"]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    result = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600
    )
    assert result.returncode == 0, result.stdout[-4000:]
