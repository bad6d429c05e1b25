"""`.ci/pins.py` with the real uv, on a folder of made-up wheels."""

import os
import runpy
import shutil
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from tests.browser import require

pytestmark = pytest.mark.slow

pins = runpy.run_path(str(Path(__file__).parents[2] / ".ci/pins.py"))["main"]
MINOR = sys.version_info.minor
PROJECT = f"""
[project]
name = "course"
version = "1"
requires-python = ">=3.{MINOR},<3.{MINOR + 1}"
dependencies = ["app"]
[dependency-groups]
dev = ["linter"]
[build-system]
requires = ["backend"]
"""


@pytest.fixture
def publish(tmp_path, monkeypatch):
    require(os.environ.get("UV") or shutil.which("uv"), "uv is not installed")
    (wheels := tmp_path / "wheels").mkdir()
    (tmp_path / "uv.toml").write_text(f"no-index = true\nfind-links = ['{wheels}']", "utf-8")
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_PYTHON", sys.executable)

    def publish(name, version, needs=None, platforms="any"):
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        with zipfile.ZipFile(wheels / f"{name}-{version}-py3-none-{platforms}.whl", "w") as wheel:
            requires = f"Requires-Dist: {needs}\n" if needs else ""
            wheel.writestr(f"{name}-{version}.dist-info/METADATA", metadata + requires)

    return publish


@pytest.fixture
def project(publish, tmp_path):
    publish("app", "1", needs="library")
    for name in ("library", "linter", "backend", "editables"):
        publish(name, "1")
    (path := tmp_path / "pyproject.toml").write_text(PROJECT)
    assert pins(["update"], path) is None
    return path


def extras(project):
    return tomllib.loads(project.read_text())["project"]["optional-dependencies"]


def test_a_new_release_changes_nothing_until_it_is_asked_for(project, publish):
    assert extras(project) == {"tested": ["app==1", "library==1"], "tested-dev": ["linter==1"]}
    before = project.read_text()
    publish("library", "2")
    assert pins(["update"], project) is None  # It ends with a check of what `uv run` would install.
    assert project.read_text() == before
    assert pins(["update", "-P", "library"], project) is None
    assert extras(project)["tested"] == ["app==1", "library==2"]


def test_a_missing_pin_and_a_needless_one_are_named(project, publish):
    publish("other", "3")
    project.write_text(project.read_text().replace('["linter"]', '["other"]'))
    missing, needless = pins(["check"], project).splitlines()
    assert missing.startswith("other==3 has no pin")
    assert needless.startswith("linter==1 is pinned, and nothing needs it")


def test_a_wheel_that_needs_a_newer_macos_is_refused(project, publish):
    others = "win_amd64.manylinux_2_28_x86_64.manylinux_2_28_aarch64.macosx_13_0_x86_64"
    publish("library", "2", platforms=f"{others}.macosx_14_0_arm64")
    fault = pins(["update", "--upgrade"], project)
    assert fault.startswith(f"Python 3.{MINOR} on aarch64-apple-darwin cannot install from wheels alone")
    assert "library" in fault
    assert fault.count("cannot install") == 1
