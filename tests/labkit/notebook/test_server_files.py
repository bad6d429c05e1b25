"""A notebook's server, written as a file that runs by itself."""

import os
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest

from labkit.errors import LabError
from labkit.notebook.server_files import server_files
from stack.support.ports import bind
from tests.browser import until
from tests.labkit.grading.classroom import bare_notebook, write
from tests.labkit.grading.commands import run

OPENING = 'import labkit\nlab = labkit.start("0.2")\nstack, http = lab.stack, lab.http'
SERVER = """
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

%time WORDS.append("two")

def greeter(url, mark="!"):
    async def greet(request):
        return JSONResponse([url, words() + mark])
    return Starlette(routes=[Route("/", greet)])

def words():  # It is defined after its use.
    return " ".join(WORDS)

lab.serve(greeter, stack.urls["web"], port=9123)
"""
CELLS = [OPENING, "def greeter(): return 1 / 0", 'WORDS = ["old"]', 'WORDS = ["one"]\nhttp.get("")', SERVER]


def test_the_file_answers_with_no_labkit(tmp_path):
    write(
        tmp_path,
        {"mine.ipynb": bare_notebook(*CELLS, 'WORDS = ["later"]'), "blocked/labkit.py": "raise ImportError"},
    )
    assert "uv run" in run(f"export {tmp_path}/out --notebook {tmp_path}/mine.ipynb").output
    text = (tmp_path / "out/greeter.py").read_text()
    assert ('"starlette==' in text, "9123" in text, "1 / 0" in text, "old" in text) == (
        True,
        True,
        False,
        False,
    )
    with bind(0) as free:
        port = free.getsockname()[1]
    url, variables = f"http://127.0.0.1:{port}", {"PORT": str(port), "PYTHONPATH": str(tmp_path / "blocked")}

    def answer():
        with suppress(httpx.ConnectError):
            return httpx.get(url, trust_env=False).json()

    command = [sys.executable, tmp_path / "out/greeter.py"]
    with subprocess.Popen(command, env=os.environ | variables, stderr=subprocess.DEVNULL) as server:
        try:
            until(answer)
            assert answer() == [url, "one two!"]
        finally:
            server.kill()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (('"!"', "http"), "uses `http`, which exists only in a lab"),
        (('mark="!"', "mark"), "Give the parameter `mark` of greeter a default"),
        (('" ".join(WORDS)', "labkit.__name__"), "imports labkit"),
    ],
)
def test_a_server_that_needs_the_lab_is_refused(edit, cause):
    with pytest.raises(LabError, match=cause):
        server_files([*CELLS[:-1], SERVER.replace(*edit)])


def test_a_misspelt_server_and_a_notebook_without_one(tmp_path):
    with pytest.raises(LabError, match="Did you mean 'greeter'"):
        server_files(CELLS, ["greter"])
    write(tmp_path, {"mine.ipynb": bare_notebook(OPENING)})
    with pytest.raises(LabError, match="has no server"):
        run(f"export {tmp_path}/out --notebook {tmp_path}/mine.ipynb")
