"""What must be true of every lab."""

import re
from collections import Counter
from pathlib import Path

import nbformat
import pytest

from labkit.course.catalog import NOTEBOOKS
from labkit.course.editions import learner_edition, solution
from labkit.course.questions import Choice
from labkit.errors import LabError
from labkit.review.variants import variants_file
from labkit.views.source import source as source_view
from labkit.workspace.start_page import PAGES
from tests.labs import LABS

ROOT = Path(__file__).parents[2]
STACK_PATH = re.compile(r"\bstack/[\w/]+(?:\.py)?")
each_lab = pytest.mark.parametrize("entry", LABS, ids=lambda entry: entry.id)


def code_of(entry):
    return [cell.source for cell in learner_edition(entry).cells if cell.cell_type == "code"]


@each_lab
def test_the_notebook_is_a_clean_learner_edition(entry):
    notebook = nbformat.read(entry.notebook, as_version=4)
    nbformat.validate(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    assert (code[0].source, code[0].metadata.tags) == ("answers = {}", ["parameters"])
    assert f'labkit.start("{entry.id}", answers)' in code[1].source
    assert entry.lab.id == entry.id
    assert notebook.cells[0].source.startswith(f"# {entry.id} {entry.lab.title}")
    assert f"{entry.lab.minutes} minutes" in notebook.cells[0].source
    assert code[-1].source == "lab.progress()"
    assert not re.search(r"\bsleep\(", "\n".join(cell.source for cell in code))


@each_lab
def test_each_question_is_asked_once_and_revealed_later(entry):
    code = "\n".join(code_of(entry))
    names = [question.id for question in entry.lab.questions]
    assert re.findall(r'lab\.ask\("(\w+)"', code) == names
    assert sorted(re.findall(r'lab\.reveal\("(\w+)"', code)) == sorted(names)
    assert all(code.index(f'lab.ask("{name}"') < code.index(f'lab.reveal("{name}"') for name in names)
    assert sorted(solution(entry).predictions) == sorted(names)


@each_lab
def test_each_wrong_choice_has_its_own_explanation(entry):
    right = solution(entry).predictions
    for question in entry.lab.questions:
        if isinstance(question, Choice):
            assert all(option.note for option in question.options if option.key != right[question.id]), (
                question.id
            )


def test_each_file_of_the_stack_that_a_lab_names_exists():
    pages = [*(entry.notebook for entry in LABS), *(ROOT / "labkit/labs").rglob("*.py")]
    named = {path for page in pages for path in STACK_PATH.findall(page.read_text("utf-8"))}
    assert sorted(path for path in named if not (ROOT / path).exists()) == []


@each_lab
def test_a_lab_that_teaches_a_policy_shows_its_source_after_every_reveal_and_check(entry):
    cells = learner_edition(entry).cells
    places = [place for place, cell in enumerate(cells) if "labkit.views.source" in cell.source]
    assert places or not entry.id.startswith("5.")
    for place in places:
        assert STACK_PATH.findall(cells[place].source) == STACK_PATH.findall(cells[place - 1].source)
        assert not any(re.search(r"lab\.(reveal|check)\(", cell.source) for cell in cells[place:])


def test_a_source_file_is_shown_folded_and_escaped_with_its_installed_path():
    path = "stack/web/index.html"
    html = source_view(path).html
    assert html.startswith(f"<details><summary>{path}</summary>") and str(ROOT / path) in html
    assert "&lt;script" in html and "<script" not in html
    with pytest.raises(LabError, match="no file stack/gone"):
        source_view("stack/gone.py")


def test_ids_are_unique_across_the_course():
    ids = Counter(item.id for entry in LABS for item in (*entry.lab.questions, *entry.lab.exercises))
    assert [name for name, count in ids.items() if count > 1] == []


def test_no_stray_file_ships():
    shipped = {
        path
        for path in NOTEBOOKS.rglob("*")
        if path.is_file() and "/." not in path.relative_to(NOTEBOOKS.parent).as_posix()
    }
    expected = {path for entry in LABS for path in (entry.notebook, entry.solution)}
    expected |= set(filter(Path.exists, map(variants_file, LABS)))
    assert shipped == expected | {NOTEBOOKS / name for name in PAGES}
