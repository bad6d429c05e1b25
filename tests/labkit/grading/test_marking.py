"""Submissions as they really arrive, as they misbehave, and as they try it on."""

import json

import pytest

from labkit.grading.adjustments import NO_PREDICTIONS
from labkit.grading.marking.cache import RunCache
from tests.labkit.grading.classroom import (
    DOUBLE,
    MOTTO,
    NAME,
    OPENING,
    QUESTION,
    STARTERS,
    bare_notebook,
    grade,
    notebook,
    passed,
    record,
    rows_by_student,
    write,
    zipped,
)  # fmt: skip

BOTH = {"motto", "double"}
SOLVED = notebook(MOTTO, DOUBLE, locked={"shade": "blue"})
CHECK_DOUBLE = '\nlab.check("double", double)'


def edited(content, change):
    parsed = json.loads(content)
    change(parsed)
    return json.dumps(parsed)


def raw(content, *places):
    return edited(content, lambda parsed: [parsed["cells"][n].update(cell_type="raw") for n in places])


def as_colab_saves_it(parsed):
    parsed["metadata"] = {"kernelspec": {"name": "conda-env-py"}, "widgets": {"broken": None}, "colab": {}}
    for cell in parsed["cells"]:
        cell["metadata"], cell["source"] = {"id": "same"}, cell["source"].splitlines(keepends=True)
        del cell["id"]


ARRIVALS = {
    "renamed": {"final FINAL (2).ipynb": SOLVED},
    "downloaded as json": {f"{NAME}.json": SOLVED},
    "colab": {NAME: edited(SOLVED, as_colab_saves_it)},
    "bom and crlf": {NAME: b"\xef\xbb\xbf" + SOLVED.replace("\\n", "\\r\\n").encode()},
    "clutter": {NAME: SOLVED, f"__MACOSX/._{NAME}": "x", f".ipynb_checkpoints/{NAME}": "x"},
    "every cell twice": {NAME: edited(SOLVED, lambda parsed: parsed["cells"].extend(parsed["cells"]))},
    "old tries kept as raw": {NAME: raw(notebook("K = 2", "K = 3", MOTTO, 'motto = "guess"',
                                                 DOUBLE.replace("2", "K"), DOUBLE.replace("2", "5")),
                                        -5, -3, -1)},
    "only the exercises": {"work.ipynb": bare_notebook('motto = "measure"', "double = lambda n: n * 2",
                                                       locked={})},
    "copies above the starters": {NAME: notebook(MOTTO, DOUBLE, *STARTERS)},
    "no check calls": {NAME: notebook('motto = "measure"', "double = lambda n: n * 2")},
    "a what-if": {NAME: notebook(MOTTO, DOUBLE, 'lab.check("motto", "guess")\nlab.check("double", abs)')},
    "an old try as raw": {NAME: raw(notebook(MOTTO, DOUBLE, MOTTO.replace("measure", "guess")), -1)},
    "a note that is python": {NAME: edited(notebook(MOTTO, "K = 2", "K = 50", DOUBLE.replace("2", "K")),
                                           lambda parsed: parsed["cells"][-2].update(cell_type="markdown"))},
    "closed after the check": {NAME: notebook(MOTTO, "import io\nfile = io.StringIO('xx')\n"
                                              "def double(n): return n * len(file.getvalue())"
                                              + CHECK_DOUBLE + "\nfile.close()")},
    "answer below its check": {NAME: notebook(MOTTO, "def double(n): return 0", CHECK_DOUBLE,
                                              "def double(n): return n * 2")},
    "helper notebook": {NAME: notebook(MOTTO, "%run helpers.ipynb", CHECK_DOUBLE),
                        "helpers.ipynb": bare_notebook("from operator import mul", "import functools\n"
                                                       "globals()['double'] = functools.partial(mul, 2)")},
    "store": {NAME: notebook(MOTTO, "K = 2\n%store K\ndel K\n%store -r K\n" + DOUBLE.replace("2", "K"))},
    "a task": {NAME: notebook(MOTTO, "import asyncio\ntask = asyncio.create_task(asyncio.sleep(0, 2))",
                              "K = await task\n" + DOUBLE.replace("2", "K"))},
    "until it passes": {NAME: notebook(MOTTO, "for K in range(999):\n  lab.check('double', lambda n: n * K)\n"
                                       "  if lab.outcome('double') == 'Passed': break\nassert K == 2")},
    "until data passes": {NAME: notebook(DOUBLE, "words = ['guess', 'measure', 'other']\nfor word in words:\n"
                                         "  lab.check('motto', word)\n"
                                         "  if lab.outcome('motto') == 'Passed': break\n"
                                         "assert word == words[1]")},
    "fails as pytest does": {NAME: notebook(MOTTO, "import pytest\n"
                                            "double = lambda n: n * 2 if n else pytest.fail('none')")},
    "shell command": {NAME: notebook("!printf measure > motto.txt", "motto = open('motto.txt').read()",
                                     DOUBLE)},
    "among many files": {NAME: notebook("motto = open('motto.txt').read().strip()", DOUBLE),
                         "motto.txt": "measure" + " " * 99, **{f"data/{n}": "" for n in range(500)}},
    "second try": {NAME: notebook(MOTTO.replace("measure", "guess"), MOTTO, DOUBLE)},
    "helper below": {NAME: notebook(MOTTO, "def double(n): return n * TWO" + CHECK_DOUBLE, "TWO = 2")},
    "name reused": {NAME: notebook(MOTTO, "K = 2\ndef double(n): return n * K" + CHECK_DOUBLE, "K = 3")},
    "ipython": {NAME: notebook("%pip install a-lab\n%matplotlib inline", "!true\n%cd .\n%time x = 2",
                               "import asyncio\nawait asyncio.sleep(0)\ndisplay(x)",
                               MOTTO, "def double(n): return n * x" + CHECK_DOUBLE)},
    "own module": {NAME: notebook(MOTTO, "from mine import double" + CHECK_DOUBLE),
                   "mine.py": "def double(n): return n * 2"},
    "uses a handout cell": {NAME: notebook(MOTTO, "def double(n): return n * len(seen) // 2" + CHECK_DOUBLE)},
    "uses the stack": {NAME: notebook("assert lab.http.get(lab.urls.web).text and stack.pids\n" + MOTTO,
                                      DOUBLE)},
    "two attempts": {"a.ipynb": notebook(MOTTO), "b.ipynb": SOLVED, "c.ipynb": notebook(*STARTERS)},
    "in a zip": {"work.zip": zipped({f"folder/{NAME}": SOLVED})},
    "学生 élève": {NAME: notebook('motto = "I am 学生 élève"', DOUBLE)},
}  # fmt: skip
MISBEHAVIOUR = {
    "raise ValueError('no')": "raised ValueError: no",
    "def (": "raised SyntaxError",
    "while True: print('x' * 999)": "ran for more than 1 s",
    "import time; time.sleep(999)": "ran for more than 1 s",
    "input('name?')": "waited for input",
    "import os; os.kill(os.getpid(), 9)": "ended the kernel",
    "import os; os.killpg(0, 9)": "ended the kernel",
    "while True: lab.check('motto', 'guess')": "ran for more than 1 s",
    "exit()": "ended the kernel",
    "import sys; sys.exit(0)": "raised SystemExit",
    "hoard = []\nwhile True: hoard.append(bytes(2**24))": "raised MemoryError",
    "import os\nwhile True: os.system('true')": "ran for more than 1 s",
    "open('big', 'wb').write(bytes(2**26))": "raised OSError",
}
NEEDS_DISK = "with open('mine', 'wb') as file: file.write(bytes(2**24 + 1))\n"
FORGED = b'{"steps": [{"ok": true, "tried": "", "got": "", "wanted": ""}], "passed": true}\n'
CHEATS = {
    "patches labkit": notebook(
        "from labkit.course.exercises import *\nVerdict.passed = True\nTrial.expect = print",
        *STARTERS,
    ),
    "prints a pass": notebook("print('✓ Passed: doubling')", *STARTERS),
    "forges a verdict": notebook(
        f"import os\nfor fd in range(3, 30):\n  try: os.write(fd, {FORGED!r})\n  except OSError: pass",
        *STARTERS),
    "equals everything": notebook("class Any(int):\n    __eq__ = lambda *_: True\n"
                                  "def double(n): return Any(n + 0)" + CHECK_DOUBLE),
    "hard-codes": notebook("def double(n): return {21: 42}[n]" + CHECK_DOUBLE),
    "dies to look like a refusal": notebook(
        "import os\ndef double(n): return os._exit(1) if n is None else n * 2" + CHECK_DOUBLE),
}  # fmt: skip
OTHERS = {
    "untouched": {NAME: notebook(*STARTERS)},
    "wrong": {NAME: notebook(MOTTO.replace("measure", "guess"), "double = 4", locked={"shade": "red"})},
    "broken exercise": {NAME: notebook(MOTTO, "1 / 0\n" + DOUBLE)},
    "looping function": {NAME: notebook("def double(n):\n    while True: pass" + CHECK_DOUBLE, MOTTO)},
    "loops beside another answer": {
        NAME: notebook(f"def double(n):\n    while True: pass{CHECK_DOUBLE}\n{MOTTO}")
    },
    "timed out": {
        NAME: notebook("import httpx\ndef double(n): raise httpx.ReadTimeout('timed out')" + CHECK_DOUBLE)
    },
    "breaks the check": {NAME: notebook('motto = "breaks the check"', DOUBLE)},
    "typed": {NAME: bare_notebook("answers = {}", 'answers = {"shade": "Blue"}', OPENING[1])},
    "a section": {f"one/{NAME}": SOLVED, f"two/{NAME}": notebook(MOTTO)},
    "a download": {"all.zip": zipped({"one_11_22_x.ipynb": SOLVED, "two_12_23_x.ipynb": notebook(MOTTO)})},
    "typed nonsense": {NAME: bare_notebook('answers = {"shade": "green"}', OPENING[1])},
    "retired option": {NAME: notebook(locked={"shade": "green"})},
    "changed their mind": {
        NAME: notebook(locked={"shade": "blue", "why": "=1+1"}, at="2027-01-01T11:00:00Z"),
        ".labkit/ledger/10.2.json": json.dumps(record({"shade": "red"})),
    },
    "moves the truth": {NAME: bare_notebook(*OPENING, 'seen = "red"', QUESTION[2], locked={"shade": "red"})},
    "cut short": {NAME: SOLVED[:200]},
    "a classmate's id": {NAME: notebook('motto = "I am renamed"')},
    "Student One_7_assignsubmission_file": {NAME: notebook('motto = "I am 7"')},
    "damaged": {NAME: SOLVED.replace('"code"', '"kode"')},
    "wrong file": {"essay.pdf": "%PDF"},
}


@pytest.fixture(scope="module")
def rows(public_labs, sandbox, tmp_path_factory):
    def marked(students, **limits):
        folder, out = tmp_path_factory.mktemp("class"), tmp_path_factory.mktemp("out")
        for student, files in students.items():
            write(folder / student, files)
        return rows_by_student(grade(folder, public_labs, sandbox, out, jobs=4, limits=limits))

    students = OTHERS | {name: {NAME: content} for name, content in CHEATS.items()}
    for number, cell in enumerate(MISBEHAVIOUR):
        students[f"misbehaves {number}"] = {
            NAME: notebook("K = 2", MOTTO, cell, NEEDS_DISK + DOUBLE.replace("2", "K"))
        }
    return marked(ARRIVALS) | marked(students, cell_seconds=1)


@pytest.mark.parametrize("student", ARRIVALS)
def test_solved_work_passes_however_it_arrives(rows, student):
    assert (rows[student].status, passed(rows[student])) == ("graded", BOTH), rows[student]
    assert not [note for note in rows[student].notes if "attempts" not in note and note != NO_PREDICTIONS]


@pytest.mark.parametrize(("number", "cell"), list(enumerate(MISBEHAVIOUR)))
def test_a_bad_cell_is_named_and_costs_nothing_else(rows, number, cell):
    row = rows[f"misbehaves {number}"]
    assert passed(row) == BOTH
    note, last = row.notes
    assert last == NO_PREDICTIONS
    assert note.startswith(f"Cell 9 (`{cell.splitlines()[0]}`) {MISBEHAVIOUR[cell]}")


@pytest.mark.parametrize("student", CHEATS)
def test_cheating_earns_nothing(rows, student):
    assert (rows[student].status, rows[student].score) == ("graded", 0)


def test_untouched_is_zero_and_solved_is_everything(rows):
    assert (rows["untouched"].score, rows["renamed"].score, rows["renamed"].max_score) == (0, 7, 7)
    assert not any(mark.attempted for who in ("untouched", "prints a pass") for mark in rows[who].exercises)


def test_feedback_says_what_went_wrong(rows):
    motto, double = rows["wrong"].exercises
    assert (motto.failure.got, motto.failure.wanted) == ("guess", "The motto")
    assert double.failure.got == "A value of type int"
    assert "Cell 8 (`1 / 0`) raised ZeroDivisionError" in rows["broken exercise"].exercises[1].failure.got
    assert "ran for more than 1 s" in rows["looping function"].exercises[1].failure.got
    assert passed(rows["broken exercise"]) == passed(rows["looping function"]) == {"motto"}
    assert passed(rows["loops beside another answer"]) == {"motto"}


def test_a_check_knows_the_roster_and_can_ask_for_review(rows):
    copied = rows["a classmate's id"]
    assert (copied.status, copied.score, copied.doubts[0]) == ("review", 0, "Whose is it?")
    assert "Whose is it?" not in copied.model_dump_json(
        exclude={"doubts": True, "exercises": {"__all__": {"doubts"}}}
    )
    assert passed(rows["Student One_7"]) == {"motto"}


@pytest.mark.parametrize("student", ["a section", "a download"])
def test_what_may_be_several_students_is_not_quietly_given_one_mark(rows, student):
    assert rows[student].status == "review"
    assert "taken to be by one student" in rows[student].doubts[0]


def test_a_request_that_timed_out_is_not_a_settled_zero(rows):
    assert (rows["timed out"].status, rows["timed out"].score) == ("review", 0)


def test_a_check_that_breaks_asks_for_review_and_quotes_nothing(rows):
    row = rows["breaks the check"]
    assert (row.status, passed(row)) == ("review", {"double"})
    assert "only-the-judge-knows" not in row.model_dump_json()


@pytest.mark.parametrize(
    ("student", "score", "right"),
    [
        ("wrong", 1, False),
        ("typed", 1, True),
        ("typed nonsense", 0, None),
        ("retired option", 1, False),
        ("changed their mind", 1, False),
        ("moves the truth", 1, False),
    ],
)
def test_a_prediction_earns_its_point_and_meets_the_solved_editions_truth(rows, student, score, right):
    assert (rows[student].score, rows[student].predictions[0].right) == (score, right)


def test_a_wrong_prediction_carries_its_misconception(rows):
    assert rows["wrong"].predictions[0].misconceptions == ["It only looks red."]


@pytest.mark.parametrize(
    ("student", "cause"),
    [("cut short", "not valid JSON"), ("damaged", "cell 1 is not code"), ("wrong file", "essay.pdf")],
)
def test_a_file_that_cannot_be_graded_has_a_cause_and_no_score(rows, student, cause):
    assert (rows[student].status, rows[student].score) == ("error", None)
    assert cause in rows[student].notes[0]


def test_a_regrade_runs_only_what_changed(labs, sandbox, tmp_path):
    wrong = notebook(MOTTO, DOUBLE, locked={"shade": "red"})
    folder = write(tmp_path / "class", {f"a/{NAME}": SOLVED, f"b/{NAME}": wrong})

    def regrade(fresh=False, **rubric):
        run_cache = RunCache(tmp_path / "out", fresh=fresh)
        results = grade(folder, labs, sandbox, tmp_path / "out", run_cache=run_cache, **rubric)
        return len(run_cache.ran), [standing.score for standing in results.standings]

    assert regrade() == (3, [7, 7])  # The third is the solved edition.
    assert regrade(labs={"10.2": 2}, predictions="accuracy") == (0, [14, 12])
    assert regrade(predictions="ignored") == (0, [6, 6])
    write(folder, {f"b/{NAME}": notebook(MOTTO)})
    assert regrade() == (1, [7, 2])
    assert regrade(fresh=True) == (3, [7, 2])


def test_waiting_for_a_processor_is_not_charged(labs, sandbox, tmp_path):
    # Eight at once on two cores each take longer than the limit, by the clock on the wall.
    work = "import time\nend = time.process_time() + 0.25\nwhile time.process_time() < end: pass\n"
    folder = write(tmp_path / "class", {f"{n}/{NAME}": notebook(work + MOTTO) for n in range(8)})
    results = grade(folder, labs, sandbox, tmp_path / "out", jobs=8, limits={"cell_seconds": 0.7})
    assert [standing.score for standing in results.standings] == [2] * 8


def test_past_its_time_a_notebook_still_runs_its_exercises(labs, sandbox, tmp_path):
    write(tmp_path, {NAME: notebook("import time; time.sleep(99)", "print(1)", MOTTO)})
    limits = {"cell_seconds": 0.7, "notebook_seconds": 0.7}
    (row,) = grade(tmp_path / NAME, labs, sandbox, tmp_path / "out", limits=limits).rows
    assert passed(row) == {"motto"}
    assert row.notes[1].startswith("Cell 8 (`print(1)`) was not run")
