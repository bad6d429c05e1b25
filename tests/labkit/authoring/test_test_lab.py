"""Each fault that an author can make is found. The lab is a small one, so that its stack starts quickly."""

import re
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from labkit.authoring import editions, exercises, reveals, shape, variants
from labkit.authoring.draft import Draft
from labkit.authoring.near_misses import near_misses
from labkit.authoring.problems import Advice, ToPaste
from labkit.course import Exercise
from labkit.course.catalog import own_entries
from labkit.errors import LabError
from tests.labkit.grading.commands import run

NOTEBOOK, MODULE = "10.1_small.ipynb", "10.1_small.py"
CHECKS, KEY, VARIANTS = "solutions/10.1_small.py", "solutions/10.1_small.yaml", "variants/10.1_small.yaml"
LAB = {
    NOTEBOOK: """# 10.1 Small, in 5 minutes
---
answers = {}
---
import labkit
lab = labkit.start("10.1", answers)
---
## A question
---
lab.ask("answered")
---
replies = [lab.http.get(lab.urls.model + "/v1/models") for _ in range(2)]
---
lab.reveal("answered", replies)
---
## An exercise
---
def capped(n):
    return None
lab.check("capped", capped)
---
lab.progress()""",
    MODULE: """from labkit import views
from labkit.course import Exercise, Lab, Number

def public(capped, trial):
    trial.probe("example")
    trial.expect(capped(1) == 1, "capped(1)", "another number", "1")

ANSWERED = Number(id="answered", prompt="How many?", observe=len, show=views.status_runs, explanation="All.")
CAPPED = Exercise(id="capped", title="cap", takes="function", check=public, hints=["a", "b"])
LAB = Lab(id="10.1", title="Small", minutes=5, questions=[ANSWERED], exercises=[CAPPED],
          stack={"services": ["model"]})
""",
    CHECKS: """def private(capped, trial):
    for probe, n, wanted in [("small", 1, 1), ("large", 99, 9)]:
        trial.probe(probe)
        got = capped(n)
        trial.expect(got == wanted, trial.doing, got, str(wanted))

CHECKS = {"capped": private}
""",
    KEY: """predictions: {answered: 2}
exercises:
  capped: |
    def capped(n):
        return min(n, 9)
also_right:
  capped: ["capped = lambda n: sorted([n, 9])[0]"]
mistakes:
  capped:
    - {edit: {"9": "8"}, probe: large, feedback: capped(99)}
    - {source: "capped = lambda n: 9", probe: small, feedback: capped(1)}
changed:
  answered: [{edit: {range(2): range(3)}, observed: 3}]
""",
    VARIANTS: """answered:
  - prompt: How many of $count?
    edit: {range(2): range($count)}
    why: All $count.
    cases: [{count: 4, expect: 4}, {count: 5, expect: 5}]
""",
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("no_proxy", "NO_PROXY"):  # A lab sets them, and this puts them back.
        monkeypatch.setenv(name, "localhost,127.0.0.1")


def write(*edits):
    texts = dict(LAB)
    for file, old, new in edits:
        assert old in texts[file]
        texts[file] = texts[file].replace(old, new)
    sources = texts[NOTEBOOK].split("\n---\n")
    cells = [(new_markdown_cell if source.startswith("#") else new_code_cell)(source) for source in sources]
    cells[1].metadata.tags = ["parameters"]
    for file, text in (texts | {NOTEBOOK: nbformat.writes(new_notebook(cells=cells))}).items():
        Path("labs", file).parent.mkdir(parents=True, exist_ok=True)
        Path("labs", file).write_text(text, "utf-8")


def problems(rule, *edits, timeout_s=60):
    write(*edits)
    draft = Draft(own_entries(Path("labs"))["10.1"], timeout_s=timeout_s)
    try:
        return list(rule(draft, *draft.exercises) if rule.__module__ == exercises.__name__ else rule(draft))
    except LabError as error:
        return [str(error)]


def ids(draft):
    return shape.ids(draft.lab, [])


WEAK = (CHECKS, ', ("large", 99, 9)', "")
LIVE = 'observe=lambda replies: len(replies) * __import__("httpx").get(replies[0].url).is_success'
FAULTS = [
    (shape.frame, NOTEBOOK, "answers = {}", "answers = {'answered': 2}", "must be `answers = {}`"),
    (shape.frame, NOTEBOOK, 'start("10.1"', 'start("10.2"', "second code cell"),
    (shape.questions, NOTEBOOK, 'lab.ask("answered")', "pass", "needs one cell"),
    (shape.questions, NOTEBOOK, 'ask("answered")', 'ask("other")', "uses the question other"),
    (shape.exercises, NOTEBOOK, "capped)\n", "capped)\nprint()\n", "as its last line"),
    (shape.evidence, NOTEBOOK, "replies)", "replies[:1])", "handed `replies[:1]`"),
    (shape.evidence, NOTEBOOK, "lab.progress()", "replies = []", "handed `replies`"),
    (shape.evidence, NOTEBOOK, "replies)", "replies)\nprint(replies)", "must hold only"),
    (shape.evidence, NOTEBOOK, "return None", "return (", "not valid Python"),
    (ids, MODULE, "[ANSWERED]", "[ANSWERED, ANSWERED]", "used 2 times"),
    (exercises.starter_fails, NOTEBOOK, "return None", "return min(9, n)", "passes the private check"),
    (exercises.starter_fails, NOTEBOOK, "return None", "return n", "passes the public check"),
    (exercises.starter_fails, CHECKS, "        got =", "        trial.award(0.5)\n        got =", "a share"),
    (exercises.starter_fails, NOTEBOOK, "def capped", "urls\ndef capped", "raises NameError"),
    (exercises.starter_fails, CHECKS, "capped(n)\n", "capped(n) + 0\n", "checks file of lab 10.1, line 4"),
    (exercises.starter_fails, CHECKS, "trial.expect", "print", "never called `trial.expect`"),
    (exercises.solution_passes, KEY, "min(n, 9)", "min(n, 7)", "got:    7"),
    (exercises.solution_passes, MODULE, "== 1,", "== 2,", "fails the public check"),
    (exercises.solution_passes, CHECKS, "probe(probe)", "probe(trial.word())", "at random"),
    (exercises.other_right_answers_pass, KEY, "[0]", "[1]", "Answer 1 under `also_right` fails"),
    (exercises.mistakes_fail, *WEAK, "Mistake 1 (large): It passes"),
    (exercises.mistakes_fail, KEY, "probe: large", "probe: small", "fails another probe"),
    (exercises.mistakes_fail, KEY, "capped(99)", "too big", "not told 'too big'"),
    (exercises.mistakes_fail, KEY, '{"9"', '{"77"', "'77', which is not in the code"),
    (exercises.near_misses_fail, *WEAK, "+    return min(n, 10)"),
    (
        exercises.near_misses_fail, KEY, "changed:",
        "equivalent: {capped: [{reason: r, near_misses: [9 -> 8]}]}\nchanged:", "and fails",
    ),
    (
        exercises.near_misses_fail, KEY, "changed:",
        "equivalent: {capped: [{reason: r, near_misses: [7 -> 8]}]}\nchanged:", "is not a near miss",
    ),
    (editions.handout_earns_nothing, NOTEBOOK, "lab.progress()", "capped = lambda n: min(n, 9)", "earns"),
    (editions.handout_earns_nothing, NOTEBOOK, "lab.progress()", "1 / 0", "`1 / 0` failed: ZeroDivision"),
    (reveals.predictions_hold, KEY, "answered: 2", "answered: 7", "but observed"),
    (reveals.predictions_hold, NOTEBOOK, "replies = [", "replies = vars().get('replies', []) + [", "4"),
    (reveals.predictions_hold, MODULE, "observe=len", LIVE, "Once the stack is gone"),
    (reveals.predictions_hold, MODULE, "views.status_runs", "views.exchange", "cannot read the evidence"),
    (reveals.reveals_follow_changed_requests, MODULE, "=len", "=lambda replies: 2", "lacks '3'"),
    (reveals.reveals_follow_changed_requests, KEY, "(3)}, observed: 3", "(2)}, observed: 2", "same outcome"),
    (variants.variants_differ, VARIANTS, "All $count", "All $total", "no value for $total"),
    (variants.variants_differ, VARIANTS, "count: 5", "count: 4", "Variant 2 of answered repeats"),
    (variants.variants_differ, VARIANTS, "count: 5", "count: 2", "the original's request"),
    (variants.variants_hold, VARIANTS, "expect: 5", "expect: 6", "Variant 2 of answered expects"),
]  # fmt: skip


@pytest.mark.parametrize(("rule", "file", "old", "new", "words"), FAULTS, ids=[fault[-1] for fault in FAULTS])
def test_a_fault_is_found_and_explained(rule, file, old, new, words):
    failures = [text for text in problems(rule, (file, old, new)) if not isinstance(text, Advice)]
    assert words in "\n".join(failures)


@pytest.mark.parametrize("rule", dict.fromkeys(fault[0] for fault in FAULTS), ids=lambda rule: rule.__name__)
def test_the_sound_lab_has_none_of_those_faults(rule):
    assert problems(rule) == []


@pytest.mark.parametrize("has", ["", "equivalent:\n  capped:\n    - {reason: r, near_misses: []}\n"])
def test_the_lines_to_paste_settle_a_near_miss_once_they_have_a_reason(has):
    def with_key_ending(text):
        return problems(exercises.near_misses_fail, WEAK, (KEY, "observed: 3}]\n", f"observed: 3}}]\n{text}"))

    _, lines = with_key_ending(has)
    assert isinstance(lines, ToPaste)
    assert ["Write the `reason`" in text for text in with_key_ending(has + lines)] == [True]
    assert with_key_ending(has + re.sub("reason: .*", "reason: Any cap will do.", lines)) == []


def test_an_answer_that_never_ends_is_stopped():
    looping = (
        KEY,
        "return min(n, 9)",
        "done = False\n        while not done: done = True\n        return min(n, 9)",
    )
    found = problems(exercises.near_misses_fail, looping, timeout_s=1)
    assert "False -> True" in found[0] and "True -> False" not in found[0]  # The second one loops.
    (found,) = problems(
        exercises.solution_passes, (KEY, "return min(n, 9)", "__import__('time').sleep(600)"), timeout_s=0.1
    )
    assert "did not end within 0.1 s" in found


def test_text_that_is_no_config_and_an_answer_of_a_new_kind_have_near_misses():
    def of(takes, source):
        return list(near_misses(Exercise(id="x", title="", takes=takes, hints=[]), source))

    assert of("text", "x = 'Be brief: always: yes.\\n\\nBe kind.'") == ["line 1 dropped", "line 3 dropped"]
    assert of("server", "class x:\n    port = 1") == ["1 -> 2", "1 -> 0"]


def test_a_wrong_prediction_a_weak_check_and_a_leak_exit_1_and_advice_is_no_failure():
    leak = (NOTEBOOK, "lab.progress()", "print(lab.stack.token('ops-admin'))")
    write(WEAK, leak, (KEY, "answered: 2", "answered: 7"))
    before = set(Path().rglob("*"))
    result = run("test-lab labs")
    assert re.findall("FAIL  (.*)", result.output) == [
        "capped: each mistake fails its probe",
        "capped: near misses fail",
        "The solved edition runs, and its predictions match",
    ]
    for words in ("Advice: End with", "answered does not turn out", "shows a token", "\nequivalent:\n"):
        assert words in result.output
    assert (result.exit_code, set(Path().rglob("*"))) == (1, before)


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        (MODULE, "observe=len", "observe=lenn", "'lenn' is not defined (10.1_small.py, line 8)"),
        (MODULE, "def public", "deff public", "SyntaxError"),
        (MODULE, "LAB =", "raise SystemExit(0)\nLAB =", "SystemExit"),
        (MODULE, "[ANSWERED]", "ANSWERED", "TypeError"),
        (MODULE, 'id="10.1"', 'id="10.2"', 'must define LAB = Lab(id="10.1"'),
        (CHECKS, '{"capped"', '{"caped"', "Did you mean 'capped'?"),
        (KEY, "mistakes:", "mistake:", "Did you mean 'mistakes'?"),
        (KEY, "mistakes:\n  capped", "mistakes:\n  caped", "Did you mean 'capped'?"),
        (KEY, "probe: large, ", "", "mistakes.capped.0.probe: Field required"),
        (KEY, "{answered: 2}", "{}", "has no answer to answered"),
    ],
)
def test_a_lab_that_cannot_be_read_exits_2(file, old, new, words):
    write((file, old, new))
    result = run("test-lab labs")
    assert result.exit_code == 2 and words in result.stderr


def test_one_broken_lab_does_not_hide_another_and_lab_chooses():
    write((NOTEBOOK, "answers = {}", "pass"))
    Path("labs/9.9_broken.py").write_text("(")
    both, one = run("test-lab labs"), run("test-lab labs --lab 10.1")
    assert (both.exit_code, one.exit_code, both.stdout) == (2, 1, one.stdout)
    assert "Lab 9.9 was not tested" in both.stderr and "Lab 10.1 failed 1 of 1" in both.stdout
    with pytest.raises(LabError, match="There is no lab"):
        run("test-lab labs --lab 10.10")
