"""Each server that a solved lab exports makes its app with no labkit to import."""

import subprocess
import sys

import pytest

from labkit.workspace.folder import Workspace
from tests.labkit.grading.commands import run
from tests.labs import LABS

SERVING = [entry for entry in LABS if any(one.takes == "server" for one in entry.lab.exercises)]
PROGRAM = """
import runpy, sys, uvicorn
sys.modules.update(labkit=None, stack=None)
uvicorn.run = lambda app, host, port: print(callable(app), host)
for path in sys.argv[1:]:
    runpy.run_path(path, run_name="__main__")
"""


@pytest.mark.slow
@pytest.mark.parametrize("entry", SERVING, ids=lambda entry: entry.id)
def test_each_server_exercise_is_exported(entry, tmp_path):
    Workspace(tmp_path).install([entry], solved=True)
    run(f"export {tmp_path}/out --notebook {tmp_path / entry.notebook.name}")
    files = [tmp_path / f"out/{one.id}.py" for one in entry.lab.exercises if one.takes == "server"]
    result = subprocess.run(
        [sys.executable, "-c", PROGRAM, *files], capture_output=True, text=True, timeout=120
    )
    assert result.stdout.splitlines() == ["True 127.0.0.1"] * len(files), result.stderr
