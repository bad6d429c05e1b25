from pathlib import Path

import pytest

from labkit.cli.learn import folder_and_options


@pytest.mark.parametrize(
    ("typed", "folder", "passed_on"),
    [
        ("", "workspace", ""),
        ("mine --port 8899", "mine", "--port 8899"),
        ("--port 8899", "workspace", "--port 8899"),
        ("--port 8899 mine", "mine", "--port 8899"),
        ("--no-browser mine --port=8899", "mine", "--no-browser --port=8899"),
        ("--ServerApp.base_url=/hub/ mine", "mine", "--ServerApp.base_url=/hub/"),
    ],
)
def test_the_folder_may_stand_anywhere_among_jupyterlabs_options(typed, folder, passed_on):
    assert folder_and_options(typed.split()) == (Path(folder), passed_on.split())
