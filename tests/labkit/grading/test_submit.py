import json
import shutil
import zipfile

import pytest

from labkit.course.catalog import Entry, find
from labkit.errors import LabError
from labkit.grading.sandbox import choice
from labkit.grading.sandbox.bubblewrap import NoSandbox
from labkit.grading.submit import pack
from labkit.workspace.folder import Workspace
from tests.labkit.grading.classroom import (
    DOUBLE,
    MOTTO,
    NAME,
    STARTERS,
    bare_notebook,
    notebook,
    record,
    write,
)
from tests.labkit.grading.commands import run

PRIVATE = {
    "auth": "made-up",
    "secrets.env": "made-up",
    "personal/passport.txt": "made-up",
    "personal/desk.yaml": "made-up",
}
UNTOUCHED = {"0.2.ipynb": find("0.2").notebook.read_bytes()}
LOCKED = {"shade": "red", "why": "Because."}


def packed_names(path):
    with zipfile.ZipFile(path) as archive:
        return set(archive.namelist()) - {".labkit/workspace.json"}


@pytest.mark.parametrize(
    ("cell", "used"),
    [
        ('open("desk.yaml")', {"desk.yaml": ""}),
        ('Path("configs") / "desk.yaml"', {"configs/desk.yaml": ""}),
        ('open(f"./configs/{name}.yaml")', {"configs/a.yaml": "", "configs/b.yaml": ""}),
        ("import mine", {"mine.py": "from deeper.parts import x", "deeper/parts.py": "open('data.csv')",
                         "deeper/__init__.py": "", "data.csv": ""}),
        ("%run helpers.ipynb", {"helpers.ipynb": bare_notebook("import mine"), "mine.py": ""}),
        ("%time x = 1\nif x:\n    %run mine\nopen('desk.yaml')", {"mine.py": "", "desk.yaml": ""}),
        ('# secrets.env\nprint("see secrets.env", "*", f"s{1}", f"{1}.env", "auth")', {}),
        ("lines = !cat desk.yaml", {"desk.yaml": ""}),
    ],
)  # fmt: skip
def test_only_begun_labs_and_the_files_that_they_use_are_packed(labs, tmp_path, cell, used):
    folder = write(tmp_path / "me", {NAME: notebook(cell), **UNTOUCHED, **used, **PRIVATE, ".env": "made-up"})
    packed = pack(folder, labs, [], tmp_path / "new.zip")
    assert packed_names(tmp_path / "new.zip") == {NAME, *used}
    assert (packed.not_begun, packed.left_out) == (["0.2"], sorted(PRIVATE))


def test_more_can_be_asked_for(labs, tmp_path):
    folder = write(tmp_path / "me", {NAME: notebook(MOTTO), **UNTOUCHED, **PRIVATE})
    pack(folder, labs, ["0.2"], tmp_path / "new.zip", ["personal"])
    assert packed_names(tmp_path / "new.zip") == {"0.2.ipynb", "personal/passport.txt", "personal/desk.yaml"}
    with pytest.raises(LabError, match="holds no absent"):
        pack(folder, labs, [], tmp_path / "new.zip", ["absent"])
    with pytest.raises(LabError, match="no notebook of lab 5"):
        pack(folder, labs, ["5.3"], tmp_path / "new.zip")


def test_nothing_is_written_when_nothing_was_begun(labs, tmp_path):
    with pytest.raises(LabError, match=r"No lab .* has been begun"):
        pack(write(tmp_path, UNTOUCHED), labs, [], tmp_path / "new.zip")
    assert not (tmp_path / "new.zip").exists()


def test_a_zip_that_labkit_did_not_write_is_kept(labs, tmp_path):
    write(tmp_path, {f"me/{NAME}": notebook(MOTTO), "new.zip": "my photos"})
    notice = pack(tmp_path / "me", labs, [], tmp_path / "new.zip").notice
    (kept,) = tmp_path.glob(".labkit/kept/*/new.zip")
    assert kept.read_text() == "my photos" and str(kept.parent) in notice
    write(tmp_path, {f"me/{NAME}": notebook(DOUBLE)})
    assert pack(tmp_path / "me", labs, [], tmp_path / "new.zip").notice == ""


@pytest.mark.parametrize(
    ("files", "lines"),
    [
        ({NAME: notebook(MOTTO, 'lab.check("motto", "")', "double = lambda n: n * 2", locked=LOCKED)},
         ["10.2: everything is answered"]),
        ({NAME: notebook(MOTTO.replace("measure", "guess"), STARTERS[1], locked={"shade": "red"})},
         ["10.2: 2 unanswered, 1 not passing", "  prediction why", "  exercise double",
          "  exercise motto does not pass. Wanted: The motto"]),
        ({NAME: notebook('motto = open("mo" + "tto.txt").read()', DOUBLE), "motto.txt": "measure",
          ".labkit/ledger/10.2.json": json.dumps(record(LOCKED) | {"passed": ["motto"]})},
         ["Left out, as no cell names them (--include packs one): motto.txt", "10.2: 1 not passing",
          "  exercise motto passed in Jupyter, and does not when run from the top"]),
    ],
)  # fmt: skip
def test_submit_says_what_the_grader_will(public_labs, shared_sandbox, tmp_path, monkeypatch, files, lines):
    Workspace(tmp_path).install([public_labs["10.2"]])
    monkeypatch.chdir(write(tmp_path, files))
    output = run("submit").output
    assert "\n".join(lines) in output


def test_an_untouched_lab_of_an_earlier_edition_is_not_begun(labs, tmp_path):
    earlier = find("5.3").notebook.read_text("utf-8").replace("stack.reset()", "stack.reset()  # As it was.")
    package = write(tmp_path / "package", {"5.3_a2a_gateway.ipynb": earlier})
    Workspace(tmp_path / "me").install([Entry(package / "5.3_a2a_gateway.ipynb")])
    packed = pack(write(tmp_path / "me", {NAME: notebook(MOTTO)}), labs, [], tmp_path / "new.zip")
    assert (packed.labs, packed.not_begun) == (["10.2"], ["5.3"])


@pytest.mark.parametrize(("folder", "runs"), [("mine", True), ("copy", False)])
def test_with_no_sandbox_only_your_own_workspace_is_run(tmp_path, monkeypatch, folder, runs):
    def as_on_macos_and_windows(limits, hidden):
        raise NoSandbox("There is no bubblewrap.")

    monkeypatch.setattr(choice, "Bubblewrap", as_on_macos_and_windows)
    monkeypatch.chdir(tmp_path)
    Workspace(tmp_path / "mine").install([find("0.2")])
    shutil.copytree("mine", "copy")
    output = run(f"submit {folder} --lab 0.2").output
    assert ("exercise desk_limit" in output, "was not run" in output) == (runs, not runs)
