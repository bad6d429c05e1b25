"""What the review gathers, in which order it asks, and what it leaves alone."""

import json
import subprocess
import zipfile
from pathlib import Path

import nbformat
import psutil
import pytest

from labkit import start, views
from labkit.course.catalog import find
from labkit.errors import LabError
from labkit.notebook.ledger import Ledger, Prediction, Record
from labkit.notebook.saved import RECORD_MIME
from labkit.review import page, runner, worker
from labkit.review.agenda import agenda_of
from labkit.review.queue import REVIEW_FILE
from labkit.review.variants import variants_of
from labkit.workspace.folder import Workspace
from tests.labs import gone, labkit

VERSE, BURST = "off_topic_request", "unadvertised_limit"
OWN_LAB = """
from labkit import views
from labkit.course import Lab, Number

COUNT = Number(id="count", prompt="How many?", observe=len, show=views.text, explanation="Because.")
LAB = Lab(id="10.1", title="Own", minutes=1, questions=[COUNT], exercises=[])
"""
OWN_CELLS = ["answers = {}", 'lab.ask("count")', 'word = "abc"', 'lab.reveal("count", word)']


def predicted(folder, name, answer, observed=None, lab="0.2"):
    Ledger(folder, lab).lock({name: Prediction.now(answer)})
    if observed is not None:
        Ledger(folder, lab).note_observed(name, observed)


def waiting(folder):
    return [(turn.mistake.question_id, turn.number) for turn in agenda_of(folder).turns]


@pytest.fixture
def shown(monkeypatch):
    """The plain text of each output, which is what an editor without widgets shows."""
    texts = []

    def display(output, raw=False):
        texts.append(output["text/plain"] if raw else output.text)

    monkeypatch.setattr(page, "display", display)
    monkeypatch.setattr(page, "prepare_kernel", lambda: None)
    return texts


@pytest.fixture
def two_wrong(tmp_path):
    predicted(tmp_path, VERSE, "agent_refuses", "completed")
    predicted(tmp_path, BURST, 100, 60)
    return tmp_path


def own_lab(folder, variants=None):
    (folder / "10.1_own.py").write_text(OWN_LAB)
    cells = [nbformat.v4.new_code_cell(source) for source in OWN_CELLS]
    cells[0].source += '\nimport labkit\nlab = labkit.start("10.1", answers)'
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / "10.1_own.ipynb")
    predicted(folder, "count", 1, 3, lab="10.1")
    if variants:
        (folder / "variants").mkdir()
        recipe = {"prompt": "And now?", "why": "It has two.", "cases": [{"expect": 2}]} | variants
        (folder / "variants/10.1_own.yaml").write_text(json.dumps({"count": [recipe]}))


def test_only_a_reveal_that_has_opened_can_show_a_mistake(tmp_path, shown):
    predicted(tmp_path, VERSE, "agent_refuses")
    page.Review(tmp_path).ask()
    predicted(tmp_path, BURST, 60, 60)
    page.Review(tmp_path).ask()
    assert [text.splitlines()[0] for text in shown] == ["Nothing to ask yet", "✓ Nothing to review"]
    Ledger(tmp_path, "0.2").note_observed(VERSE, "completed")
    assert waiting(tmp_path) == [(VERSE, 0)]


@pytest.mark.parametrize(("observed", "expected"), [(60, [(BURST, 0)]), (10, [])])
def test_a_saved_notebook_counts_unless_its_request_was_changed(tmp_path, observed, expected):
    record = Record(lab="0.2", predictions={BURST: Prediction.now(100)}, observed={BURST: observed})
    output = nbformat.v4.new_output("display_data", {RECORD_MIME: record.model_dump(mode="json")})
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=[output])])
    nbformat.write(notebook, tmp_path / find("0.2").notebook.name)
    assert waiting(tmp_path) == expected


def test_values_that_would_give_a_later_prediction_away_wait_for_it(tmp_path):
    predicted(tmp_path, "after_gateway_restart", [], ["finished", "paused", "running"], lab="5.3")
    assert waiting(tmp_path) == [("after_gateway_restart", 1)]
    predicted(tmp_path, "after_agent_restart", [], lab="5.3")
    assert waiting(tmp_path) == [("after_gateway_restart", 0)]


def test_a_wrong_answer_comes_back_last_with_other_values_and_a_right_one_retires(
    two_wrong, shown, monkeypatch
):
    def in_this_process(workspace, lab_id, name, number):  # It saves the time that a new one takes.
        return worker.run(find(lab_id), variants_of(find(lab_id))[name][number])

    monkeypatch.setattr("labkit.start", start)  # The worker replaces it.
    monkeypatch.setattr(runner, "observe", in_this_process)
    ledger = Ledger(two_wrong, "0.2").path.read_bytes()
    page.Review(two_wrong).ask()
    assert "`agent_refuses`: The agent rejects" in shown[0] and f'lab.lock("{VERSE}"' in shown[0]
    page.Review(two_wrong).skip(VERSE)
    assert waiting(two_wrong) == [(BURST, 0), (VERSE, 0)]
    page.Review(two_wrong).lock(BURST, 40)
    assert shown[-2].startswith("✗") and "Observed: 25 requests" in shown[-2]
    assert waiting(two_wrong) == [(VERSE, 0), (BURST, 1)]
    page.Review(two_wrong).lock(VERSE, "completed")
    assert shown[-2].startswith("✓") and "1 question to go, and 1 put right" in shown[-1]
    assert Ledger(two_wrong, "0.2").path.read_bytes() == ledger

    # The lab is reset, and the same question is then answered wrongly once more.
    Ledger(two_wrong, "0.2").path.unlink()
    assert waiting(two_wrong) == []
    predicted(two_wrong, VERSE, "gateway_refuses", "completed")
    assert waiting(two_wrong) == [(VERSE, 0)]


def test_the_stack_decides_even_against_the_explanation(two_wrong, shown, monkeypatch):
    monkeypatch.setattr(runner, "observe", lambda *arguments: (7, views.text("Seven.")))
    page.Review(two_wrong).lock(BURST, 7)
    assert shown[0].startswith("✓") and "Why:" not in shown[0]
    with pytest.raises(LabError, match="not among the options"):
        page.Review(two_wrong).lock(VERSE, "completed")
    assert waiting(two_wrong) == [(VERSE, 0)]


def test_an_impossible_answer_or_name_is_refused(two_wrong, shown):
    with pytest.raises(LabError, match="Choose from: gateway_refuses"):
        page.Review(two_wrong).lock(VERSE, "perhaps")
    with pytest.raises(LabError, match=f"Did you mean '{BURST}'"):
        page.Review(two_wrong).lock("advertised_limit", 3)
    assert not (two_wrong / REVIEW_FILE).exists()


def test_stop_ends_every_process_and_counts_nothing(two_wrong, shown, monkeypatch):
    wait, started, folders = subprocess.Popen.wait, [], []

    def interrupted(child, timeout=None):
        if timeout != runner.TIMEOUT_S:
            return wait(child, timeout)
        process = psutil.Process(child.pid)
        while len(process.children(recursive=True)) < 4:
            with pytest.raises(subprocess.TimeoutExpired):
                wait(child, 0.02)
        started.extend([process, *process.children(recursive=True)])
        folders.append(Path(process.cwd()))
        raise KeyboardInterrupt

    monkeypatch.setattr(subprocess.Popen, "wait", interrupted)
    with pytest.raises(LabError, match="Stopped"):
        page.Review(two_wrong).lock(BURST, 25)
    psutil.wait_procs([process for process in started if not gone(process)], 5)
    assert all(map(gone, started)) and not folders[0].exists()
    assert waiting(two_wrong) == [(VERSE, 0), (BURST, 0)]


def test_an_own_lab_without_variants_is_named_and_holds_nothing_up(two_wrong, shown):
    own_lab(two_wrong)
    page.Review(two_wrong).ask()
    assert "2 questions to go" in shown[0] and "count in lab 10.1" in shown[0]


def test_an_own_lab_can_have_variants(tmp_path, shown):
    own_lab(tmp_path, {"edit": {"abc": "ab"}})
    page.Review(tmp_path).lock("count", 2)
    assert "It has two." in shown[0] and shown[1].startswith("✓ All done")


def test_a_request_that_raises_counts_nothing(tmp_path, shown):
    own_lab(tmp_path, {"edit": {'"abc"': "1 / 0"}})
    with pytest.raises(LabError, match=r"not counted\. ZeroDivisionError"):
        page.Review(tmp_path).lock("count", 2)
    assert waiting(tmp_path) == [("count", 0)]


@pytest.mark.parametrize(
    ("recipe", "cause"), [({"edit": {"xyz": ""}}, "holds 'xyz'"), ({"promt": ""}, "count.0.promt")]
)
def test_a_bad_variant_or_ledger_leaves_only_its_own_lab_out(two_wrong, shown, recipe, cause):
    own_lab(two_wrong, recipe)
    Ledger(two_wrong, "5.3").path.write_text("{")
    page.Review(two_wrong).ask()
    assert "2 questions to go" in shown[0] and cause in shown[0] and "5.3.json is damaged" in shown[0]


@pytest.mark.parametrize(("content", "cause"), [("[", "is damaged"), ('{"version": 2}', "newer labkit")])
def test_a_review_file_that_cannot_be_read_is_named_and_kept(two_wrong, shown, content, cause):
    (two_wrong / REVIEW_FILE).write_text(content)
    with pytest.raises(LabError, match=cause):
        page.Review(two_wrong).skip(VERSE)
    assert (two_wrong / REVIEW_FILE).read_text() == content


def test_a_page_that_is_not_labkits_is_left_alone(tmp_path):
    (tmp_path / "glossary.md").write_text("My own words")
    Workspace(tmp_path).install_pages()
    assert (tmp_path / "glossary.md").read_text() == "My own words" and (tmp_path / "review.ipynb").exists()


def test_the_review_is_not_handed_in(tmp_path, shown):
    folder = tmp_path / "workspace"
    Workspace(folder).install([find("0.2")])
    Workspace(folder).install_pages()
    predicted(folder, BURST, 100, 60)
    page.Review(folder).skip(BURST)
    result = labkit("submit", folder, cwd=tmp_path)
    (archive,) = tmp_path.rglob("*.zip")
    with zipfile.ZipFile(archive) as packed:
        said = result.stdout + result.stderr + " ".join(packed.namelist())
    assert "0.2_evidence.ipynb" in said and "review." not in said and "glossary" not in said
