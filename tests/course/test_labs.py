"""What must be true of every lab."""

import re
from pathlib import Path

import nbformat
import pytest

from labkit.authoring import shape
from labkit.course.catalog import NOTEBOOKS
from labkit.course.editions import learner_edition
from labkit.errors import LabError
from labkit.review.variants import variants_file
from labkit.views.source import source as source_view
from labkit.workspace.start_page import PAGES
from tests.course.rules import assert_none, each_lab
from tests.labs import LABS

ROOT = Path(__file__).parents[2]
STACK_PATH = re.compile(r"\bstack/[\w/]+(?:\.py)?")


@each_lab
def test_the_notebook_and_the_module_fit_together(draft):
    assert_none(problem for rule in shape.RULES for problem in rule(draft))
    assert_none(shape.ids(draft.lab, [entry.lab for entry in LABS]))


@each_lab
def test_the_notebook_is_saved_clean(entry, draft):
    code = [cell for cell in nbformat.read(entry.notebook, as_version=4).cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    assert [cell.source for cell in code] == draft.code  # No cell is empty, or has blank lines around it.
    assert code[0].metadata.tags == ["parameters"]
    assert entry.lab.id == entry.id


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


def test_no_stray_file_ships():
    shipped = {
        path
        for path in NOTEBOOKS.rglob("*")
        if path.is_file() and "/." not in path.relative_to(NOTEBOOKS.parent).as_posix()
    }
    expected = {path for entry in LABS for path in (entry.notebook, entry.solution)}
    expected |= set(filter(Path.exists, map(variants_file, LABS)))
    assert shipped == expected | {NOTEBOOKS / name for name in PAGES}
