import errno
import json
import shutil
import zipfile
from contextlib import closing
from pathlib import Path

import nbformat
import pytest
from nbformat.sign import NotebookNotary

from labkit.course.catalog import Entry, find
from labkit.errors import LabError
from labkit.notebook.ledger import Ledger, Prediction
from labkit.notebook.passes import Passes
from labkit.notebook.saved import RECORD_MIME
from labkit.workspace.folder import Workspace
from labkit.workspace.start_page import START_PAGE, overview, refresh_start_page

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


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def save_a_prediction(path):
    notebook = nbformat.read(path, 4)
    record = {"lab": "0.2", "predictions": {"unadvertised_limit": Prediction.now(7).model_dump(mode="json")}}
    cell = next(cell for cell in notebook.cells if cell.id == "check-desk_limit")
    cell.outputs = [nbformat.v4.new_output("display_data", {RECORD_MIME: record})]
    nbformat.write(notebook, path)


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"lab": "0.2", "predictions": 3}'])
@pytest.mark.parametrize("command", ["reset", "update"])
def test_a_damaged_ledger_is_kept_and_made_again_from_the_notebook(folder, entry, damage, command):
    edit(folder / NAME, "check-desk_limit", MINE)
    save_a_prediction(folder / NAME)
    ledger, workspace = Ledger(folder, "0.2"), Workspace(folder)
    ledger.path.parent.mkdir()
    ledger.path.write_text(damage)
    assert refresh_start_page(folder) == ""
    if command == "reset":
        workspace.reset(entry, "desk_limit")
    else:
        edit(entry.notebook, "ask-off_topic_request", "# second edition")
        assert workspace.install([entry], merging=True) == {NAME: "merged"}
    (kept,) = folder.glob(".labkit/kept/*")
    assert ((kept / "0.2.json").read_text(), MINE in sources(kept / NAME)) == (damage, True)
    assert str(kept) in workspace.notices[0]
    assert ledger.read().predictions["unadvertised_limit"].answer == 7


@pytest.mark.parametrize("exercise", [None, "desk_limit"])
def test_a_reset_that_cannot_finish_changes_nothing(folder, entry, exercise):
    edit(folder / NAME, "check-desk_limit", MINE)
    Ledger(folder, "0.2").path.mkdir(parents=True)
    before = files_in(folder)
    with pytest.raises(IsADirectoryError):
        Workspace(folder).reset(entry, exercise)
    assert files_in(folder) == before


def test_an_error_late_in_a_reset_says_where_the_old_work_is(folder, entry, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    edit(folder / NAME, "check-desk_limit", MINE)
    save_a_prediction(folder / NAME)
    monkeypatch.setattr(Ledger, "lock", fail)
    with pytest.raises(OSError) as caught:
        Workspace(folder).reset(entry, "desk_limit")
    (kept,) = folder.glob(".labkit/kept/*")
    assert str(kept) in caught.value.__notes__[0]
    assert MINE in sources(folder / NAME)


def test_a_link_or_a_folder_with_a_labs_name_is_left_alone(entry, tmp_path):
    for kind in ("dangling", "linked", "folder"):
        (tmp_path / kind).mkdir()
    for name in (NAME, START_PAGE):
        (tmp_path / "dangling" / name).symlink_to(tmp_path / "unplugged")
        (tmp_path / "linked" / name).symlink_to(entry.notebook)
        (tmp_path / "folder" / name).mkdir()
    for kind in ("dangling", "linked", "folder"):
        assert Workspace(tmp_path / kind).install([entry], merging=True) == {NAME: "left alone"}
        refresh_start_page(tmp_path / kind)
        for name in (NAME, START_PAGE):
            assert (tmp_path / kind / name).is_symlink() or (tmp_path / kind / name).is_dir()


def test_an_own_labs_module_is_replaced_only_while_it_is_as_labkit_wrote_it(entry, tmp_path):
    source, copy = tmp_path / "package" / "0.2_evidence.py", tmp_path / "work" / "0.2_evidence.py"
    own = Entry(entry.notebook, source)
    for text in ("first = 1", "second = 2"):
        source.write_text(text)
        Workspace(copy.parent).install([own])
        assert copy.read_text() == text
    copy.write_text("mine = 3")
    assert Workspace(copy.parent).install([own]) == {NAME: "left alone"}
    copy.unlink()
    copy.symlink_to(source)
    assert Workspace(copy.parent).install([own]) == {NAME: "left alone"}
    assert copy.is_symlink()


def test_a_notebook_without_cell_ids_is_valid_after_an_update(folder, entry):
    edit(folder / NAME, "check-desk_limit", MINE)
    notebook = json.loads((folder / NAME).read_bytes()) | {"nbformat_minor": 4}
    for cell in notebook["cells"]:
        del cell["id"]
    (folder / NAME).write_text(json.dumps(notebook))
    edit(entry.notebook, "ask-off_topic_request", "# second edition")
    assert Workspace(folder).install([entry], merging=True) == {NAME: "merged"}
    merged = json.loads((folder / NAME).read_bytes())
    assert len({cell["id"] for cell in merged["cells"]}) == len(notebook["cells"])
    nbformat.validate(merged)


def test_a_start_page_that_was_run_is_kept_and_its_tags_stay(folder):
    refresh_start_page(folder)
    page = nbformat.read(folder / START_PAGE, 4)
    page.cells[0].metadata.tags = ["mine"]
    page.cells[1].outputs = [nbformat.v4.new_output("stream", text="my run")]
    nbformat.write(page, folder / START_PAGE)
    notice = refresh_start_page(folder)
    (kept,) = folder.glob(f".labkit/kept/*/{START_PAGE}")
    assert str(kept.parent) in notice and "my run" in kept.read_text("utf-8")
    assert nbformat.read(folder / START_PAGE, 4).cells[0].metadata.tags == ["mine"]
    assert refresh_start_page(folder) == ""


def test_writing_the_start_page_runs_no_module_that_is_in_the_folder(folder):
    (folder / "10.9_upload.py").write_text(f"open({str(folder / 'ran')!r}, 'w').close()")
    refresh_start_page(folder)
    assert (folder / START_PAGE).exists() and not (folder / "ran").exists()


def test_the_released_start_page_is_replaced_and_links_the_other_pages(folder):
    with zipfile.ZipFile(Path(__file__).parents[2] / "fixtures/77353d7/workspace.zip") as released:
        released.extract(START_PAGE, folder)
    (folder / "glossary.md").touch()
    refresh_start_page(folder)
    page = (folder / START_PAGE).read_text("utf-8")
    assert "Hand in" in page and "open a terminal" not in page
    assert "(glossary.md)" in page and "(review.ipynb)" not in page


def test_a_reset_does_not_make_a_notebook_trusted(folder, entry, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path))
    notary = NotebookNotary(data_dir=str(tmp_path))
    with closing(notary.store):
        for trusted in (True, False):
            edit(folder / NAME, "check-desk_limit", MINE)
            edit(folder / NAME, "source-files", f"# {trusted}")
            if trusted:
                notary.sign(nbformat.read(folder / NAME, 4))
            Workspace(folder).reset(entry, "desk_limit")
            assert notary.check_signature(nbformat.read(folder / NAME, 4)) == trusted


def test_a_renamed_lab_keeps_its_link_and_its_passes_when_the_blank_one_comes_back(folder, entry):
    ledger = Ledger(folder, "0.2")
    (cell,) = (one.id for one in nbformat.read(folder / NAME, 4).cells if "lab.check(" in one.source)
    Passes(ledger, folder / NAME, saving=True).note_check("desk_limit", cell, True)
    (folder / NAME).rename(folder / "my lab (1).ipynb")
    row = "(my%20lab%20%281%29.ipynb) | 10 | 0 of 3 | 1 of 1 |"
    assert row in overview(folder).text

    workspace = Workspace(folder)
    assert workspace.install([entry], merging=True) == {NAME: "written"}
    assert "is in my lab (1).ipynb" in workspace.notices[0]
    Passes(ledger, folder / NAME, saving=True).forget([cell])  # As when the blank copy's cell runs.
    assert row in overview(folder).text
