"""`labkit new-lab`. The lab that it writes is tested and graded where docs/own-labs.md is followed."""

import errno
from pathlib import Path

import pytest

from labkit.authoring import exercises, scaffold, shape, variants
from labkit.authoring.draft import Draft
from labkit.course.catalog import own_entries
from labkit.errors import LabError
from tests.labkit.grading.commands import run
from tests.labs import LABS


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_it_has_each_kind_of_question_exercise_and_check():
    assert "labkit test-lab 'my labs'" in run("new-lab 'my labs'").output
    draft = Draft(own_entries(Path("my labs"))["10.1"])
    kinds = {type(question).__name__ for question in draft.lab.questions}
    assert kinds == {"Choice", "Several", "Fields", "Order", "Number", "Sentence"}
    assert [(one.takes, bool(one.check)) for one in draft.lab.exercises] == [
        ("text", True),
        ("data", False),
        ("function", True),
    ]
    assert [len(draft.checks_of(one)) for one in draft.exercises] == [1, 1, 2]


def test_each_further_lab_has_its_own_number_and_ids_and_changes_no_file():
    title = 'Débit "10.1" \\ quota_x 🙂'
    for number, name in [(None, None), (None, None), ("11.9", title), (None, "3 限"), (None, "限")]:
        before = files()
        scaffold.write_lab(Path("labs"), number, name)
        assert before.items() < files().items()
    own = own_entries(Path("labs"))
    assert [entry.notebook.stem for entry in own.values()] == [
        "10.1_quota", "10.2_quota", "11.9_debit_10_1_quota_x", "11.10_lab_3", "11.11_lab",
    ]  # fmt: skip
    assert own["11.9"].lab.title == title
    for draft in map(Draft, own.values()):
        assert list(shape.ids(draft.lab, [entry.lab for entry in (*LABS, *own.values())])) == []
        assert [text for rule in (*shape.RULES, variants.variants_differ) for text in rule(draft)] == []
        assert list(exercises.mistakes_fail(draft, draft.exercises[-1])) == []


@pytest.mark.parametrize(
    ("number", "words"),
    [
        ("10.1", "already has a lab 10.1. The next free number is 10.2"),
        ("5.3", "bundled lab 5.3"),
        *((number, "not a lab's number") for number in ("12", "''", "../10.4", "10.4_x")),
    ],
)
def test_a_number_that_is_taken_or_malformed_is_refused(number, words):
    Path("labs/solutions").mkdir(parents=True)
    Path("labs/solutions/10.1_other.yaml").write_text("All that is left of a lab.")
    before = files()
    with pytest.raises(LabError, match=words):
        run(f"new-lab labs --number {number}")
    assert files() == before


def test_solutions_are_not_written_into_a_handout():
    run("init course --lab 0.2")
    with pytest.raises(LabError, match="is a workspace or a handout"):
        run("new-lab course")


def test_a_lab_that_cannot_be_written_whole_leaves_no_file():
    Path("labs").mkdir()
    Path("labs/variants").write_text("A file, where a folder is needed.")
    before = files()
    with pytest.raises(OSError) as refusal:
        run("new-lab labs")
    assert (refusal.value.errno, files()) == (errno.EEXIST, before)
