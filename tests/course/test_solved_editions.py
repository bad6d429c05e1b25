import subprocess
import sys

import pytest

from labkit.workspace.folder import Workspace
from tests.labs import LABS


@pytest.mark.parametrize("entry", LABS, ids=lambda entry: entry.id)
def test_the_solved_edition_matches_the_live_stack_under_nbval(entry, tmp_path):
    Workspace(tmp_path).install([entry], solved=True)
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-qx", entry.notebook.name]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout[-4000:]
