"""The commands, and the two doc pages followed as they are written."""

import json
import os
import platform
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import zipfile
from importlib.metadata import version
from pathlib import Path

import nbformat
import psutil
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from labkit.course.catalog import find
from labkit.course.editions import solved_edition
from labkit.errors import LabError
from labkit.grading import batch
from labkit.workspace.folder import encode
from tests.browser import until
from tests.labkit.grading import classroom
from tests.labkit.grading.classroom import DOUBLE, MOTTO, NAME, notebook, table, write, zipped
from tests.labkit.grading.commands import run, scores
from tests.labs import gone, labkit

DOCS = Path(__file__).parents[3] / "docs"


def blocks(page, language):
    found = re.findall(rf"(?ms)^( *)```{language}\n(.*?)^ *```", (DOCS / page).read_text("utf-8"))
    return [re.sub(rf"(?m)^{indent}", "", body) for indent, body in found]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_from_zip_to_gradebook(shared_sandbox, tmp_path):
    _, both, rescore, gradebook = blocks("grading.md", "console")
    (canvas, moodle), (actions, shards, gradescope) = (
        both.splitlines(),
        blocks("grading-elsewhere.md", "console"),
    )
    Path("mine").mkdir()
    Path("mine/work.ipynb").write_bytes(encode(solved_edition(find("0.2"))))
    assert "0.2: everything is answered" in run("labkit submit mine").output
    work, untouched = Path("submission.zip").read_bytes(), find("5.3").notebook.read_bytes()
    write(tmp_path, {"rubric.yaml": blocks("grading.md", "yaml")[0]})

    write(
        tmp_path,
        {"submissions.zip": zipped({"one_41_7_submission.zip": work, "two_42_8_x.ipynb": untouched})},
    )
    assert "run in the sandbox: 1." in run(canvas).output  # Not the solved edition, nor the untouched one.
    assert [(row["ID"], row["Gateway labs"]) for row in table(Path("marks/canvas.csv"))[1:]] == [
        ("41", "5"),
        ("42", "0"),
    ]
    assert (run(f"{canvas} --min 0").exit_code, run(f"{canvas} --min 1").exit_code) == (0, 1)

    assert [run(command).exit_code for command in shards.splitlines()] == [0, 0, 0]
    run("labkit grade submissions.zip --out whole")
    for name in ("grades.csv", "report.html", "junit.xml"):
        assert Path("merged", name).read_bytes() == Path("whole", name).read_bytes()
    with pytest.raises(LabError, match="each of the 2 shards once"):
        run("labkit merge part-1 --out merged")

    most = float(table(Path("marks/canvas.csv"))[0]["Gateway labs"])
    worksheet = f"Identifier,Grade,Maximum grade\nParticipant 11,,{most * 2:.2f}\n"
    download = zipped({"One_11_assignsubmission_file/submission.zip": work})
    write(tmp_path, {"submissions.zip": download, "worksheet.csv": worksheet})
    assert run(moodle).exit_code == 0
    assert table(Path("marks/moodle.csv"))[0]["Grade"] == "10.00"
    header, *rows = blocks("grading.md", "csv")[0].splitlines()
    write(tmp_path, {"marks/adjustments.csv": "\n".join([header, *rows]).replace("student-7", "One_11")})
    write(tmp_path, {"rubric.yaml": "".join(blocks("grading.md", "yaml")[:2]).replace("late_penalty", "#")})
    assert run(rescore).exit_code == 0
    assert table(Path("marks/moodle.csv"))[0]["Grade"] == "16.00"
    assert run(gradebook.replace("week-1 week-2 week-3", "merged")).exit_code == 0
    write(tmp_path, {"rubric.yaml": blocks("grading.md", "yaml")[0]})

    assert [run(command).exit_code for command in (*actions.splitlines(), gradescope)] == [0, 0, 0]
    student, whole_class = (yaml.safe_load(p.read_text()) for p in sorted(Path().glob("*/.github/*/*"))[::-1])
    assert whole_class["jobs"]["grade"]["strategy"]["matrix"]["shard"] == [1, 2, 3, 4]
    assert any("labkit grade ." in step.get("run", "") for step in student["jobs"]["grade"]["steps"])


@pytest.mark.slow
def test_a_lab_of_your_own(shared_sandbox, tmp_path):
    (new, test), handing_out = (block.splitlines() for block in blocks("own-labs.md", "console"))
    assert run(new).exit_code == 0
    module = Path("my-labs/10.1_quota.py").read_text("utf-8")
    assert all(shown in module for shown in blocks("own-labs.md", "python")[0].split("\n\n"))
    lab = nbformat.read("my-labs/10.1_quota.ipynb", as_version=4)
    lab.cells[-1].outputs = [nbformat.v4.new_output("stream", text="the author's run")]
    write(
        tmp_path, {"my-labs/10.1_quota.ipynb": encode(lab), "rubric.yaml": blocks("own-labs.md", "yaml")[0]}
    )
    tested = labkit(*test.split()[1:])
    assert (tested.returncode, tested.stderr) == (0, ""), tested.stdout
    assert not re.search("Advice|skip", tested.stdout)

    assert [run(command).exit_code for command in handing_out] == [0] * 4
    (solved,), (handout,) = (table(Path(f"marks-{name}/grades.csv")) for name in ("solved", "handout"))
    assert (solved["score"], solved["max_score"], solved["predictions_right"]) == ("16", "16", "5")
    assert (handout["score"], handout["max_score"]) == ("0", "18")
    handed_out = "".join(path.read_text("utf-8") for path in Path("handout").rglob("*") if path.is_file())
    assert not re.search(r"CHECKS|every_case|min\(refill_in|author's run", handed_out)

    # This runs in its own process, because jupyter_core opens an event loop and never closes it.
    subprocess.run([sys.executable, "-m", "labkit", "run", "handout", "--out", "ran"], check=True)
    assert "Your instructor marks this one" in Path("ran/10.1_quota.ipynb").read_text("utf-8")
    with pytest.raises(LabError, match="has been begun"):
        run("labkit submit handout")
    answered = Path("handout/10.1_quota.ipynb").read_text("utf-8").replace("return 0", "return 20")
    Path("handout/10.1_quota.ipynb").write_text(answered, "utf-8")
    listed = run("labkit submit handout").output
    assert "10.1: 8 unanswered\n  prediction quota_burst\n" in listed
    assert listed.endswith("  exercise quota_config\n  exercise quota_bucket\n")

    Path("handout/10.1_quota.py").write_text("open('loaded', 'w')")
    assert "Is --labs missing?" in run("labkit grade handout --out unknown").output
    assert "left alone" in run("labkit init handout --labs my-labs").output
    assert not Path("loaded").exists()


def test_without_bubblewrap_only_your_own_workspace_is_graded(tiny_folder, tmp_path, monkeypatch):
    def grade(arguments):
        return run(f"labkit grade {arguments} --labs {tiny_folder} --out marks")

    run(f"labkit init class/me --labs {tiny_folder}")
    write(tmp_path, {f"class/me/{NAME}": notebook(MOTTO, DOUBLE), "flat/student-1.ipynb": notebook(MOTTO)})
    run("labkit submit class/me")
    shutil.unpack_archive("submission.zip", "unzipped")
    shutil.copytree("class/me", "copied")
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("LABKIT_START_METHOD", "spawn")
    for others in ("class", "flat", "flat/student-1.ipynb", "submission.zip", "unzipped", "copied"):
        with pytest.raises(LabError, match=r"(?s)sudo apt install bubblewrap.*--no-sandbox"):
            grade(others)
    assert "without a sandbox" in grade("class/me").output
    assert scores("marks") == {("me", "10.2"): "6"}

    write(tmp_path, {f"class/me/{NAME}": notebook()})
    assert grade(f"class/me/{NAME}").exit_code == grade("class --no-sandbox").exit_code == 0
    write(tmp_path, {"class/me/downloads/student-1.ipynb": notebook(MOTTO)})
    with pytest.raises(LabError, match="--no-sandbox"):
        grade("class/me")


def test_an_interrupted_run_leaves_no_process_and_resumes(sandbox, tiny_folder, tmp_path):
    write(
        tmp_path,
        {f"class/a/{NAME}": notebook(MOTTO), f"class/b/{NAME}": notebook("import time; time.sleep(99)")},
    )
    # Both runs are new processes: a run is reused only by the same code, and this process may be older.
    command = [
        sys.executable,
        *shlex.split(f"-m labkit grade class --labs {tiny_folder} --out marks --jobs 1"),
    ]
    grader = subprocess.Popen(command, stderr=subprocess.PIPE)
    until(lambda: list(Path("marks").glob(".runs/*.json")))
    started = psutil.Process(grader.pid).children(recursive=True)
    grader.send_signal(signal.SIGTERM)
    assert (b"carries on" in grader.communicate(timeout=120)[1], grader.returncode) == (True, 130)
    until(lambda: all(map(gone, started)))
    assert len(list(Path("marks").glob(".runs/*.json"))) == 1

    write(tmp_path, {f"class/b/{NAME}": notebook(DOUBLE)})
    assert "run in the sandbox: 1. Unchanged since the last run: 1." in subprocess.check_output(
        command, text=True
    )
    assert scores("marks") == {("a", "10.2"): "2", ("b", "10.2"): "4"}


def test_a_signal_that_does_not_wake_the_grader_still_stops_it(labs, tmp_path, monkeypatch):
    """A signal to another thread does what one does that arrives just before the grader begins to wait."""
    interrupted, stopped_early = threading.Event(), []

    def row(*_):
        until(
            lambda: sys._current_frames()[threading.main_thread().ident].f_code.co_name == "collect_down_to"
        )
        signal.pthread_kill(threading.get_ident(), signal.SIGINT)
        stopped_early.append(interrupted.wait(60))

    monkeypatch.setattr(batch.Marker, "row", row)
    monkeypatch.setattr(batch.Marker, "interrupt", lambda _: interrupted.set())
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        classroom.grade(
            write(tmp_path / "class", {f"a/{NAME}": notebook(MOTTO)}), labs, None, tmp_path / "out"
        )
    signal.signal(signal.SIGINT, before)
    assert stopped_early == [True]


def test_the_gradescope_zip_grades_with_what_it_carries(sandbox, tiny_folder, tmp_path):
    run(f"labkit gradescope --labs {tiny_folder}")
    with zipfile.ZipFile("autograder.zip") as archive:
        assert archive.getinfo("setup.sh").external_attr >> 16 & 0o111
        wanted = [Requirement(line) for line in archive.read("requirements.txt").decode().splitlines()]
        here = {f"{one.name}{one.specifier}" for one in wanted if not one.marker or one.marker.evaluate()}
        assert {f"{name}=={version(name)}" for name in ("ipykernel", "cryptography", "tornado")} <= here
        assert not any(line.startswith("ruff") for line in here)
        assert platform.python_version() in SpecifierSet(archive.read("requires-python").decode())
        archive.extractall("root/source")
    Path("home").mkdir()  # What setup.sh does, with this environment in place of a new one.
    Path("home/venv").symlink_to(sys.prefix)
    for part in ("labkit", "stack", "notebooks"):
        Path("root/source", part).rename(Path("home", part))
    metadata = json.dumps({"users": [{"sid": "s01"}]})
    write(
        tmp_path / "root",
        {"submission/x.ipynb": notebook('motto = "I am s01"'), "submission_metadata.json": metadata},
    )
    environment = os.environ | {"LABKIT_HOME": str(tmp_path / "home")}
    subprocess.run(["bash", "root/source/run_autograder", tmp_path / "root"], env=environment, check=True)
    assert json.loads(Path("root/results/results.json").read_text())["score"] == 2


def test_someone_with_no_score_reaches_no_minimum(tmp_path):
    write(tmp_path, {"class/a/x.ipynb": find("0.2").notebook.read_bytes(), "class/b/x.pdf": ""})
    command = "labkit grade class --out marks --no-sandbox"
    assert (run(command).exit_code, run(f"{command} --min 0").exit_code) == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent", "There is no absent"),
        ("empty", "holds no notebook"),
        ("notes.txt", "not a notebook"),
        ("cut.zip", "not a zip file"),
        ("empty --shard 3/2", "The second of four is 2/4"),
        ("empty --labs empty", "holds no lab"),
    ],
)
def test_bad_input_names_the_cause(tmp_path, arguments, cause):
    write(tmp_path, {"empty/notes.txt": "", "notes.txt": "", "cut.zip": "PK"})
    with pytest.raises(LabError, match=cause):
        run(f"labkit grade {arguments} --out marks --no-sandbox")
    assert not Path("marks").exists()
