import copy
import shutil

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell

from labkit.course.catalog import Entry, find
from labkit.errors import LabError
from labkit.notebook.ledger import Ledger, Prediction
from labkit.workspace.folder import Workspace
from labkit.workspace.merge import fingerprints, merge
from labkit.workspace.start_page import START_PAGE, refresh_start_page

NAME = "0.2_evidence.ipynb"
MINE = 'desk_limit = "my work"\nlab.check("desk_limit", desk_limit)'


@pytest.fixture
def entry(tmp_path):
    """A copy of lab 0.2 that a test can release new editions of."""
    (tmp_path / "package").mkdir()
    return Entry(shutil.copy(find("0.2").notebook, tmp_path / "package" / NAME))


@pytest.fixture
def folder(tmp_path, entry):
    assert Workspace(tmp_path / "work").install([entry]) == {NAME: "written"}
    return tmp_path / "work"


def edit(path, cell_id, source):
    notebook = nbformat.read(path, 4)
    next(cell for cell in notebook.cells if cell.id == cell_id).source = source
    nbformat.write(notebook, path)


def sources(path):
    return [cell.source for cell in nbformat.read(path, 4).cells]


def test_an_untouched_lab_is_updated_and_a_deleted_one_returns(folder, entry):
    assert Workspace(folder).install([entry]) == {NAME: "current"}
    edit(entry.notebook, "ask-off_topic_request", "# second edition")
    assert Workspace(folder).install([entry]) == {NAME: "updated"}
    assert "# second edition" in sources(folder / NAME)
    (folder / NAME).unlink()
    assert Workspace(folder).install([entry]) == {NAME: "written"}


def test_init_never_overwrites_a_changed_or_unknown_file(folder, entry, tmp_path):
    edit(folder / NAME, "check-desk_limit", MINE)
    mine = (folder / NAME).read_bytes()
    edit(entry.notebook, "ask-off_topic_request", "# second edition")
    assert Workspace(folder).install([entry]) == {NAME: "left alone"}
    shutil.rmtree(folder / ".labkit")
    assert Workspace(folder).install([entry], merging=True) == {NAME: "left alone"}
    assert (folder / NAME).read_bytes() == mine


def test_an_upgrade_keeps_edits_and_predictions_and_the_old_file(folder, entry):
    edit(folder / NAME, "check-desk_limit", MINE)
    mine = (folder / NAME).read_bytes()
    Ledger(folder, "0.2").lock({"unadvertised_limit": Prediction.now(100)})
    for edition in ("# second edition", "# third edition"):
        edit(entry.notebook, "ask-off_topic_request", edition)
        edit(entry.notebook, "check-desk_limit", f'{edition}\nlab.check("desk_limit", "")')
        assert Workspace(folder).install([entry], merging=True) == {NAME: "merged"}
        assert {MINE, edition} <= set(sources(folder / NAME))
    assert len(sources(folder / NAME)) == len(sources(entry.notebook))
    assert mine in [path.read_bytes() for path in folder.glob(f".labkit/kept/*/{NAME}")]
    assert Ledger(folder, "0.2").read().predictions["unadvertised_limit"].answer == 100


@given(st.data())
def test_a_merge_loses_nothing_that_the_learner_wrote_and_brings_every_new_cell(data):
    base = [new_code_cell(f"old {number}", id=f"c{number}") for number in range(5)]

    def grown(author):
        cells = copy.deepcopy(data.draw(st.lists(st.sampled_from(base), unique_by=lambda cell: cell.id)))
        for cell in cells:
            if data.draw(st.booleans()):
                cell.source = f"{author} changed {cell.id}"
        cells.insert(data.draw(st.integers(0, len(cells))), new_code_cell(f"{author} added", id=author))
        return cells

    theirs, new = grown("learner"), grown("package")
    merged = merge(fingerprints(base), theirs, new)
    assert {cell.source for cell in theirs if "learner" in cell.source} <= {cell.source for cell in merged}
    assert [cell.id for cell in merged if cell.id in {c.id for c in new}] == [cell.id for cell in new]


def test_resetting_an_exercise_touches_nothing_else(folder, entry):
    edit(folder / NAME, "check-desk_limit", MINE)
    edit(folder / NAME, "ask-off_topic_request", "# my note")
    kept = Workspace(folder).reset(entry, "desk_limit")
    assert MINE in sources(kept / NAME)
    assert set(sources(folder / NAME)) - set(sources(entry.notebook)) == {"# my note"}
    with pytest.raises(LabError, match="Did you mean 'desk_limit'"):
        Workspace(folder).reset(entry, "desk_limt")


def test_resetting_a_lab_keeps_its_predictions_aside(folder, entry):
    edit(folder / NAME, "check-desk_limit", MINE)
    Ledger(folder, "0.2").lock({"unadvertised_limit": Prediction.now(100)})
    kept = Workspace(folder).reset(entry)
    assert "unadvertised_limit" in (kept / "0.2.json").read_text()
    assert Ledger(folder, "0.2").read().predictions == {}
    assert sources(folder / NAME) == sources(entry.notebook)


def test_the_start_page_shows_progress_until_the_learner_writes_in_it(folder):
    Ledger(folder, "0.2").lock({"unadvertised_limit": Prediction.now(100)})
    refresh_start_page(folder)
    page = nbformat.read(folder / START_PAGE, 4)
    assert (
        f"[0.2 Evidence]({NAME}) | 10 | 1 of 3 | 0 of 1 | begun"
        in page.cells[1].outputs[0].data["text/markdown"]
    )
    edit(folder / START_PAGE, page.cells[0].id, "my notes")
    refresh_start_page(folder)
    assert "my notes" in sources(folder / START_PAGE)
