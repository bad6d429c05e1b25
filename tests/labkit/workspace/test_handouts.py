"""Handing labs out, with the commands of docs/handouts.md and real git."""

import json
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import nbformat
import pytest

from labkit.course.catalog import Entry, entries, find
from labkit.errors import LabError
from labkit.grading.intake.students import find_submissions
from labkit.grading.labs import gradable_labs
from labkit.grading.submit import pack
from labkit.notebook.ledger import Ledger, Prediction
from labkit.workspace import jupyterlab
from labkit.workspace.folder import Workspace
from labkit.workspace.jupyterlab import actions
from labkit.workspace.start_page import START_PAGE, overview_output
from labkit.workspace.update import get_labs
from tests.browser import require
from tests.labkit.grading.classroom import MODULE, MOTTO, NAME, write_tiny_lab
from tests.labkit.grading.commands import run
from tests.labkit.workspace.test_workspace import MINE, edit, files_in, sources

FIRST, SECOND = "0.2_evidence.ipynb", "5.3_a2a_gateway.ipynb"


@pytest.fixture(autouse=True)
def opened(tmp_path, monkeypatch):
    """The pages on which `labkit lab` would open JupyterLab."""
    pages = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(jupyterlab, "open_in_jupyterlab", lambda folder, page, options: pages.append(page))
    return pages


@pytest.fixture
def git(monkeypatch):
    require(shutil.which("git"), "git is not on PATH.")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    who = ["-c", "user.name=student-1", "-c", "user.email=student-1@example.invalid"]
    return lambda folder, *words: subprocess.check_output(["git", *who, "-C", folder, *words], text=True)


@pytest.fixture
def my_labs(tmp_path):
    return write_tiny_lab(tmp_path / "my-labs")


def commit(git, folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "More")


def labs(folder):
    return sorted(path.name.partition("_")[0] for path in Path(folder).glob("[0-9]*.ipynb"))


def table(folder):
    return overview_output(Path(folder))["text/markdown"]


def broken_links(folder):
    pages = [*Path(folder).glob("*.ipynb"), *Path(folder).glob("*.md")]
    text = "".join(page.read_text("utf-8") for page in pages)
    targets = set(re.findall(r"\]\(([\w.]+\.(?:ipynb|md))", text))
    assert targets
    return {name for name in targets if not Path(folder, name).exists()}


def answer(path, source):
    name = source.partition(" ")[0]
    cell = next(cell for cell in nbformat.read(path, 4).cells if f'lab.check("{name}"' in cell.source)
    edit(path, cell.id, source)


def test_a_choice_stays_and_grows_without_touching_work(opened):
    run("init course --lab 0.2")
    work = Path("course", FIRST)
    answer(work, MINE)
    before = work.read_bytes()
    for command in ("init course", "lab course"):
        assert "left alone" not in run(command).output
        assert (labs("course"), broken_links("course")) == (["0.2"], set())
        assert table("course").count("\n| ") == 1
    for command in ("init course --lab 5.3", "lab course"):
        assert "left alone" not in run(command).output
    assert (labs("course"), broken_links("course"), work.read_bytes()) == (["0.2", "5.3"], set(), before)
    assert SECOND in Path("course/glossary.md").read_text("utf-8")
    run("reset 0.2 --dir course")
    assert f"({SECOND})" in work.read_text("utf-8")
    run("reset 5.3 --dir course")
    assert (broken_links("course"), opened) == (set(), [FIRST, FIRST])
    with pytest.raises(LabError, match=r"Lab 5.4 is not in .*course, which has 0.2, 5.3"):
        run("reset 5.4 --dir course")
    run("init course --all")
    assert labs("course") == sorted(entries())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--lab 0.2 --lab 5,3", "no lab '5,3'. Did you mean '5"),
        ("--lab 10.3 --labs my-labs", "no lab '10.3'"),
        ("--lab 0.2 --zip week.tar", "ends in .zip"),
        ("--lab 0.2 --hand-out --solved", "is for students"),
    ],
)
def test_a_bad_choice_writes_nothing(my_labs, options, cause):
    with pytest.raises(LabError, match=cause):
        run(f"init course {options}")
    assert not Path("course").exists()


def test_a_released_workspace_keeps_all_labs():
    shutil.unpack_archive(Path(__file__).parents[2] / "fixtures/77353d7/workspace.zip", "old")
    assert "has every lab already" in run("init old --lab 0.2").output
    assert labs("old") == sorted(entries()) and not Path("old/.gitignore").exists()


def test_a_released_exam_stays_an_exam(my_labs):
    Workspace(Path("exam")).install([gradable_labs(my_labs)["10.2"]])
    run("lab exam")
    assert labs("exam") == ["10.2"]
    with pytest.raises(LabError, match="no clean copy"):
        run("reset 10.2 --dir exam")


def test_an_exam_holds_only_the_exam(my_labs, opened):
    (my_labs / "solutions/10.2_tiny.mistakes.yaml").write_text("only-the-judge-knows")
    (my_labs / "10.3_later.py").write_text(MODULE.replace("10.2", "10.3"))
    shutil.copy(my_labs / NAME, my_labs / "10.3_later.ipynb")
    run("init exam --labs my-labs --lab 10.2")
    run("init exam --labs my-labs --zip exam.zip")
    shutil.unpack_archive("exam.zip", "student")
    for folder in (Path("exam"), Path("student/exam")):
        run(f"lab {folder}")
        shown = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
        assert shown == {NAME, "10.2_tiny.py", START_PAGE, "get_labs.ipynb"}
        assert not re.search(rb"only-the-judge|measure|n \+ n|10\.3", b"".join(files_in(folder).values()))
        assert not actions.state(folder / START_PAGE, None)["canMark"]
    assert opened == [START_PAGE] * 2
    with pytest.raises(LabError, match="is for students"):
        run("init exam --labs my-labs --solved")


def test_an_own_lab_has_totals_and_resets_and_opening_it_runs_nothing(my_labs):
    (my_labs / "10.2_tiny.py").write_text(MODULE.replace('"Tiny"', '"A | [b](c)"'))
    (my_labs / "variants").mkdir()
    (my_labs / "variants/10.2_tiny.yaml").write_text("{}")
    run("init exam --labs my-labs")
    folder = Path("exam")
    assert (folder / "variants/10.2_tiny.yaml").exists() and (folder / "review.ipynb").exists()
    assert "glossary" not in (folder / "review.ipynb").read_text("utf-8")
    answer(folder / NAME, MOTTO)
    assert pack(folder, Workspace(folder).labs(), [], Path("work.zip")).left_out == []
    assert MOTTO not in json.dumps(cells := actions.reset(folder / NAME, "motto")["cells"])
    assert [cell["source"][0] for cell in cells if isinstance(cell, dict)] == ['motto = ""\n']
    run("reset 10.2 --dir exam")
    assert sources(folder / NAME) == sources(my_labs / NAME)

    for module in folder.rglob("*.py"):
        module.write_text("open('ran', 'w').close()")
    Ledger(folder, "10.2").lock({"shade": Prediction.now("red")})
    assert rf"[10.2 A \| \[b\](c)]({NAME}) | 1 | 1 of 2 | 0 of 2 | begun" in table(folder)
    assert [one["id"] for one in actions.state(folder / NAME, None)["exercises"]] == ["motto", "double"]
    run("lab exam")
    assert not Path("ran").exists()


def test_a_lab_that_was_only_opened_is_not_reported_and_is_updated(tmp_path, monkeypatch):
    run("init course --lab 0.2")
    notebook = nbformat.read(Path("course", FIRST), 4)
    notebook.metadata.language_info.version = "3.11.9"
    nbformat.write(notebook, Path("course", FIRST))
    assert run("lab course").output == "Labs in course: 1 current.\n"
    monkeypatch.setitem(entries(), "0.2", Entry(Path(shutil.copy(find("0.2").notebook, tmp_path))))
    edit(FIRST, "ask-off_topic_request", "# corrected")
    assert "1 updated" in run("init course").output and "# corrected" in sources(Path("course", FIRST))


@pytest.mark.parametrize("student_commits", [False, True])
def test_two_weeks_by_git(git, my_labs, tmp_path, monkeypatch, student_commits):
    run("init course --lab 0.2 --lab 10.2 --labs my-labs")
    answer(Path("course", FIRST), MINE.replace("my work", "the instructor's try"))
    Ledger(Path("course"), "0.2").lock({"unadvertised_limit": Prediction.now(1)})
    git("course", "init", "-q")
    commit(git, "course")
    own = {f".labkit/handout/10.2_tiny.{kind}" for kind in ("ipynb", "json", "py")}
    assert set(git("course", "ls-files").split()) == {"get_labs.ipynb", ".labkit/handout/labs.txt", *own}

    git(".", "clone", "-q", "course", "mine")
    mine = tmp_path / "mine"
    with monkeypatch.context() as inside:
        inside.chdir(mine)
        run("lab")
    assert labs(mine) == ["0.2", "10.2"] and not (mine / "workspace").exists()
    answer(mine / FIRST, MINE)
    answer(mine / NAME, MOTTO)
    Ledger(mine, "0.2").lock({"unadvertised_limit": Prediction.now(100)})
    assert "this machine only" in run("init mine --lab 5.3 --lab 2.4").output
    if student_commits:
        commit(git, mine)
        assert {FIRST, NAME, ".labkit/ledger/0.2.json"} <= set(git(mine, "ls-files").split())

    # Week 2 has a new lab, a correction by the instructor, and a correction that comes with a newer labkit.
    monkeypatch.setitem(entries(), "0.2", Entry(Path(shutil.copy(find("0.2").notebook, tmp_path))))
    edit(FIRST, "ask-off_topic_request", "# corrected")
    corrected = (
        (my_labs / NAME).read_text("utf-8").replace(r"lab.ask(\"why\")", r"lab.ask(\"why\")  # Say why.")
    )
    (my_labs / NAME).write_text(corrected, "utf-8")
    run("init course --lab 5.3 --lab 5.4 --labs my-labs")
    commit(git, "course")
    git(mine, "pull", "-q", "--no-rebase", "--no-edit")
    assert "to get it" in table(mine) and "5.4_" not in table(mine)
    monkeypatch.chdir(mine)
    assert "5.4_model_gateway.ipynb" in get_labs().text
    assert (labs(mine), broken_links(mine)) == (["0.2", "10.2", "2.4", "5.3", "5.4"], set())
    assert {MINE, "# corrected"} <= set(sources(FIRST))
    assert {MOTTO, 'lab.ask("why")  # Say why.'} <= set(sources(NAME))
    assert Ledger(mine, "0.2").read().predictions["unadvertised_limit"].answer == 100
    assert git(mine, "status", "--short", "--", ".labkit/handout", "get_labs.ipynb") == ""


def test_a_second_instructor_hands_out_from_a_repository_that_has_its_own_rules(git):
    folder = Path("repository/labs [1]")
    git(".", "init", "-q", "repository")
    folder.mkdir()
    (folder / ".gitignore").write_text("*.log\n")
    run(f"init '{folder}' --lab 0.2")
    commit(git, "repository")
    git(".", "clone", "-q", "repository", "second")
    run("init 'second/labs [1]' --lab 5.3 --hand-out")
    assert git("second", "status", "--short") == ' M "labs [1]/.labkit/handout/labs.txt"\n'
    assert len(git("repository", "ls-files").splitlines()) == 3
    run("init 'second/labs [1]' --no-hand-out")
    assert FIRST in git("second", "status", "--short")


def test_next_weeks_zip_unpacks_over_a_students_work():
    run("init course --lab 5.3 --zip week-1.zip")
    shutil.unpack_archive("week-1.zip", "student")
    run("lab student/course")
    edit(Path("student/course", SECOND), nbformat.read(Path("course", SECOND), 4).cells[0].id, "My notes")
    run("init course --lab 0.2 --zip week-2.zip")
    with zipfile.ZipFile("week-2.zip") as archive:
        assert archive.namelist() == ["course/get_labs.ipynb", "course/.labkit/handout/labs.txt"]
        archive.extractall("student")
    run("lab student/course")
    assert labs("student/course") == ["0.2", "5.3"] and "My notes" in sources(Path("student/course", SECOND))


def test_a_list_that_was_edited_is_read_and_a_lab_of_a_newer_labkit_is_named():
    Path("course/.labkit/handout").mkdir(parents=True)
    Path("course/.labkit/handout/labs.txt").write_bytes("\ufeff0.2 # week 1\r\n\r\n8.8b\r\n".encode())
    assert re.search("Lab 8.8b .* Upgrade labkit", run("lab course").output) and labs("course") == ["0.2"]


def test_a_lab_from_someone_elses_handout_needs_a_sandbox(my_labs):
    def yours(path):
        return find_submissions([Path(path)], gradable_labs(my_labs), Path("out"))[0].yours

    run("init course --lab 0.2 --lab 10.2 --labs my-labs --zip course.zip")
    shutil.unpack_archive("course.zip", "got")
    for command in ("lab", "lab", "reset 10.2 --dir"):
        run(f"{command} course")
        run(f"{command} got/course")
        assert [yours(path) for path in ("course", "got/course", f"got/course/{FIRST}")] == [
            True,
            False,
            True,
        ]
