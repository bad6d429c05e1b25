import os
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from labkit.course.catalog import NOTEBOOKS, find
from labkit.notebook import saved
from stack.support.ports import bind
from tests.labs import labkit

LAB = find("0.2").notebook
START = 'import labkit\nif False:\n    labkit.start("0.2")\n'  # Marks a lab, and starts no stack.


def notebook_of(path, *sources):
    kernel = {"kernelspec": {"name": "conda-env-course", "display_name": "Elsewhere", "language": "python"}}
    nbformat.write(new_notebook(cells=list(map(new_code_cell, sources)), metadata=kernel), path)
    return path


def papermill(*arguments, **options):
    command = [sys.executable, "-m", "papermill", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def observed_in(path):
    return {
        key: value
        for record in saved.records_in(saved.read_notebook(path))
        for key, value in record.observed.items()
    }


def test_run_opens_only_the_answered_reveals_behind_a_proxy_and_leaves_nothing(tmp_path):
    (tmp_path / "answers.yaml").write_text("unadvertised_limit: 100")
    with bind(0, listening=False) as dead_proxy:
        proxy = f"http://127.0.0.1:{dead_proxy.getsockname()[1]}"
        environment = os.environ | {"HTTP_PROXY": proxy, "http_proxy": proxy, "NO_PROXY": "", "no_proxy": ""}
        environment["TMPDIR"] = scratch = tempfile.mkdtemp()  # Short, as a socket's path must be.
        result = labkit(
            "run", LAB, "--answers", "answers.yaml", "--out", "out {1}", cwd=tmp_path, env=environment
        )
    assert (result.returncode, result.stderr) == (0, "")
    Path(scratch).rmdir()  # Raises if the kernel left a state folder, with its keys, behind.
    assert "1 of 3 reveals opened" in result.stdout
    assert observed_in(tmp_path / "out {1}" / LAB.name) == {"unadvertised_limit": 60}


@pytest.mark.slow
def test_plain_papermill_takes_the_answers_and_leaves_no_ledger(tmp_path):
    (tmp_path / "answers.yaml").write_text("answers:\n  card_diff: [url]\n  two_gateways: 60\n")
    result = papermill(find("5.3").notebook, "out.ipynb", "-f", "answers.yaml", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert observed_in(tmp_path / "out.ipynb") == {
        "card_diff": ["supportedInterfaces[].url"],
        "two_gateways": 120,
    }
    assert not (tmp_path / ".labkit").exists()


def test_plain_papermill_names_a_misspelt_question(tmp_path):
    result = papermill(LAB, "out.ipynb", "-y", "answers: {unadvertized_limit: 1}", cwd=tmp_path)
    assert result.returncode != 0
    assert "Did you mean 'unadvertised_limit'?" in result.stderr


def test_plain_papermill_does_not_count_an_exit_as_success(tmp_path):
    prepare = "from labkit.notebook.kernel import prepare_kernel\nprepare_kernel()"
    path = notebook_of(tmp_path / "in.ipynb", prepare, "import sys\nsys.exit(0)", "1")
    result = papermill(path, tmp_path / "out.ipynb", "-k", "python3")
    assert result.returncode != 0
    assert "the rest of the lab did not run" in result.stderr


def test_run_names_the_cell_at_which_each_notebook_stopped(tmp_path):
    notebook_of(tmp_path / "exits.ipynb", START, "raise SystemExit(0)", "never = 1")
    notebook_of(tmp_path / "exits_last.ipynb", START, "raise SystemExit")
    notebook_of(tmp_path / "raises.ipynb", START, "1 / 0")
    notebook_of(tmp_path / "self_kill.ipynb", START, "import os; os._exit(0)")
    result = labkit("run", tmp_path)
    assert result.returncode == 1
    exits, exits_last, raises, dies = result.stdout.splitlines()
    assert "stopped early" in exits and "`raise SystemExit(0)`" in exits
    assert "stopped early" in exits_last
    assert "`1 / 0` raised ZeroDivisionError" in raises
    assert "kernel died" in dies and "os._exit" in dies


def test_kernels_that_share_their_imports_share_nothing_else_and_leave_nothing(tmp_path):
    (tmp_path / "mine.py").write_text("VALUE = 1")
    alone = "import httpx, mine, os\nassert not hasattr(httpx, 'seen')\nhttpx.seen = os.write(2, b'noise')"
    for name in "ab":
        notebook_of(tmp_path / f"{name}.ipynb", START, alone)
    scratch = tempfile.mkdtemp()
    result = labkit("run", ".", LAB, "--jobs", 1, cwd=tmp_path, env=os.environ | {"TMPDIR": scratch})
    assert (result.returncode, result.stderr, "noise" in result.stdout) == (0, "", False), result.stdout
    Path(scratch).rmdir()


def test_run_keeps_the_kernels_own_output_out_of_its_report(tmp_path):
    noisy = "import os\nfor stream in (1, 2):\n    os.write(stream, b'noise\\n')"
    result = labkit("run", notebook_of(tmp_path / "noisy.ipynb", START, noisy))
    assert (result.returncode, result.stderr) == (0, "")
    assert "noise" not in result.stdout


@pytest.mark.parametrize(
    ("answers", "arguments", "cause"),
    [
        ("unadvertized_limit: 1", [LAB], "Did you mean 'unadvertised_limit'?"),
        ("off_topic_request: maybe", [LAB], "'maybe' is not a possible answer to 'off_topic_request'"),
        ("- a list", [LAB], "question_id: answer"),
        ("", ["missing.ipynb"], "No such file"),
        ("", ["answers.yaml"], "is not a notebook"),
        ("", ["."], "holds no lab"),
        ("", [LAB, "--out", NOTEBOOKS], "would overwrite"),
    ],
)
def test_bad_input_is_refused_before_any_kernel_starts(answers, arguments, cause, tmp_path):
    (tmp_path / "answers.yaml").write_text(answers)
    result = labkit("run", *arguments, "--answers", "answers.yaml", cwd=tmp_path)
    assert result.returncode == 2
    assert cause in result.stderr
    assert "Traceback" not in result.stderr
