"""Notebooks edited as learners edit them. The grader and the notebook's summary must agree with ipykernel."""

import json
from random import Random

import pytest
from jupyter_client.manager import start_new_kernel

from labkit.notebook.ledger import Ledger
from tests.labkit.grading.classroom import (
    NAME,
    OPENING,
    PUBLIC_MODULE,
    QUESTION,
    STARTERS,
    bare_notebook,
    grade,
    passed,
    rows_by_student,
    write,
)

pytestmark = pytest.mark.slow

TITLES = {"motto": "a motto", "double": "doubling"}
HELPERS = {
    "mine.py": "K = 2\ndef twice(n):\n    return n * K\n",
    "motto.txt": "measure",
    "helpers.ipynb": bare_notebook("FACTOR = 2", "WORD = 'measure'"),
}
# Each is a way to answer, as a list of cells. Some are right and some are wrong.
ANSWERS = {
    "motto": [
        ['motto = "measure"'],
        ['motto = "guess"'],
        ['WORD = "measure"', "motto = WORD"],
        ['parts = ["mea"]', 'parts.append("sure")', 'motto = "".join(parts)'],
        ['motto = open("motto.txt").read()'],
        ["%run helpers.ipynb", "motto = WORD"],
        ['motto = "measure" if seen == "blue" else ""'],
        ['page = lab.http.get(lab.urls.web)', 'motto = "measure" if page.is_success else ""'],
        ["import string", 'string.WORD = "measure"', "motto = string.WORD"],
    ],
    "double": [
        ["def double(n):\n    return n * 2"],
        ["def double(n):\n    return n * 3"],
        ["FACTOR = 2", "def double(n):\n    return n * FACTOR"],
        ["def double(n):\n    return n * FACTOR", "FACTOR = 2"],
        ["from mine import twice as double"],
        ['table = {"k": 2}', "alias = table", 'def double(n):\n    return n * table["k"]'],
        ["def double(n):\n    return n * len(seen) // 2"],
        ["import asyncio", "FACTOR = await asyncio.create_task(asyncio.sleep(0, 2))",
         "double = lambda n: n * FACTOR"],
    ],
}  # fmt: skip
STRAYS = [
    "FACTOR = 3", "FACTOR = 2", 'WORD = "guess"', 'seen = "red"', 'motto = "guess"', 'motto = "measure"',
    "del motto", "double = None", 'parts.append("!")', "parts.clear()", 'alias["k"] = 3', "1 / 0",
    "import mine\nmine.K = 3", "%time FACTOR = 2", "%store FACTOR\nFACTOR = 5\n%store -r FACTOR",
    '%%writefile motto.txt\nguess', "!true", "%reset_selective -f FACTOR",
    'lab.check("motto", "guess")', 'lab.check("motto", motto + "?")', 'lab.check("motto", "measure")',
    'lab.check("double", lambda n: n * FACTOR)', 'lab.check("double", double)', 'lab.check("motto", motto)',
    "FACTOR = len(stack.pids) + 1", 'status = lab.http.get(lab.urls.web).status_code\nparts.pop()',
    'seen = str(stack.services)', 'def spoil():\n    global FACTOR\n    FACTOR = 7', "stack.reset()\nspoil()",
    'stack.reset()\nstring.WORD = "guess"', 'stack.reset()\nalias.clear()', 'stack.kill("web")',
]  # fmt: skip


def edited_cells(random):
    cells = [*QUESTION]
    for starter, (name, ways) in zip(STARTERS, ANSWERS.items(), strict=True):
        *before, last = random.choice(ways)
        check = f'lab.check("{name}", {name})'
        cells += random.choice([[], [], [starter]])
        cells += [*before, *random.choice([[f"{last}\n{check}"], [last, check], [last]])]
    cells = [["code", source] for source in cells]
    for _ in range(random.randint(0, 5)):
        here, there = random.randrange(len(cells)), random.randrange(len(cells) + 1)
        match random.choice(["add", "add", "add", "move", "copy", "join", "split", "retype", "delete"]):
            case "add":
                cells.insert(there, ["code", random.choice(STRAYS)])
            case "move":
                cells.insert(there, cells.pop(here))
            case "copy":
                cells.insert(there, list(cells[here]))
            case "join" if here:
                cells[here - 1][1] += "\n" + cells.pop(here)[1]
            case "split" if "\n" in cells[here][1]:
                cells[here : here + 1] = [["code", part] for part in cells[here][1].rsplit("\n", 1)]
            case "retype":
                cells[here][0] = random.choice(["raw", "markdown"])
            case "delete":
                del cells[here]
    return [*(["code", source] for source in OPENING), *cells]


def as_notebook(cells):
    content = json.loads(bare_notebook(*(source for _, source in cells)))
    for cell, (kind, _) in zip(content["cells"], cells, strict=True):
        cell["cell_type"] = kind
    return json.dumps(content)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a cell in an ordinary kernel, and returns the first line of each thing that it displayed."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    manager, client = start_new_kernel(startup_timeout=300)

    def run(source):
        shown = []

        def note(message):
            if message["msg_type"] == "display_data":
                shown.append(message["content"]["data"]["text/plain"].partition("\n")[0])

        client.execute_interactive(source, output_hook=note, allow_stdin=False, timeout=300)
        return shown

    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def passes_in_ipykernel(run, cells, folder):
    """By the rule, and then by what the summary wrote into the ledger."""
    write(folder, {**HELPERS, "10.2_tiny.py": PUBLIC_MODULE})
    run(f"%cd {folder}\n%store -z")
    run("import string, sys\nsys.modules.pop('mine', 0)\nvars(string).pop('WORD', 0)\n%reset -f")
    shown = [line for kind, source in cells if kind == "code" for line in run(source)]
    run("lab.progress()")
    summary = set(Ledger(folder, "10.2").read().passed)
    shown += [line for name in TITLES for line in run(f'lab.check("{name}", {name})')]
    return {name for name, title in TITLES.items() if f"✓ Passed: {title}" in shown}, summary


def test_the_grader_and_the_summary_agree_with_ipykernel(public_labs, sandbox, run, tmp_path, request):
    # The default seeds include each of the four results, which the last assertion needs.
    # Seed 86 deletes a variable that had passed.
    seeds = range(300) if request.config.getoption("--thorough") else [*range(30, 60), 86]
    notebooks = {str(seed): edited_cells(Random(seed)) for seed in seeds}
    for seed, cells in notebooks.items():
        # Without outputs, so that the grader's first run must be right: no saved pass asks for a second.
        write(tmp_path / "class" / seed, {**HELPERS, NAME: as_notebook(cells)})
    rows = rows_by_student(grade(tmp_path / "class", public_labs, sandbox, tmp_path / "out"))
    seen = set()
    for seed, cells in notebooks.items():
        wanted, summary = passes_in_ipykernel(run, cells, tmp_path / "jupyter" / seed)
        assert (passed(rows[seed]), summary) == (wanted, wanted), (seed, cells)
        seen.add(frozenset(wanted))
    assert len(seen) == 4  # Both, neither, and each alone.
    request.node.user_properties.append(("notebooks compared with ipykernel", len(notebooks)))
