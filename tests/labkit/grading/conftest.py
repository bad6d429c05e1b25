from contextlib import closing

import pytest

from labkit.grading.labs import gradable_labs
from labkit.grading.sandbox import choice
from labkit.grading.sandbox.bubblewrap import Bubblewrap, NoSandbox
from labkit.grading.sandbox.limits import Limits
from tests.browser import require
from tests.labkit.grading.classroom import write_tiny_lab
from tests.labkit.grading.commands import run


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    return write_tiny_lab(tmp_path_factory.mktemp("labs"))


@pytest.fixture(scope="session")
def labs(tiny_folder):
    return gradable_labs(tiny_folder)


@pytest.fixture(scope="session")
def public_labs(tmp_path_factory):
    return gradable_labs(write_tiny_lab(tmp_path_factory.mktemp("public"), public=True))


@pytest.fixture(scope="session")
def sandbox():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INSTRUCTOR_SECRET", "made-up")
        try:
            opened = Bubblewrap(Limits(memory_mb=768, processes=128, disk_mb=32))
        except NoSandbox as cause:
            require(False, str(cause).splitlines()[0])
    with closing(opened):
        yield opened


@pytest.fixture
def shared_sandbox(sandbox, monkeypatch):
    """Commands use the session's sandbox, and start none of their own. Returns the limits they asked for."""
    asked = []
    monkeypatch.setattr(choice, "Bubblewrap", lambda limits, hidden: asked.append(limits) or sandbox)
    monkeypatch.setattr(sandbox, "close", lambda: None)
    return asked


@pytest.fixture
def grade(shared_sandbox, tiny_folder, tmp_path, monkeypatch):
    """Runs `labkit grade` in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda arguments, out="marks", labs=tiny_folder: run(
        f"grade {arguments} --labs {labs} --out {out}"
    )


@pytest.fixture(autouse=True)
def outside_github(monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
