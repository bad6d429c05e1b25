"""An instructor's own check awards a share, and the grader's run finds the best one."""

import pytest

from labkit.course import Exercise
from labkit.course.exercises import judge
from labkit.grading.labs import gradable_labs
from labkit.grading.self_check import gaps_in
from labkit.grading.submit import pack
from labkit.notebook.ledger import LEDGER_FOLDER, Record
from labkit.workspace.folder import Workspace
from stack.launcher import StackError
from tests.labkit.grading.classroom import NAME, PUBLIC_MODULE, grade, notebook, write, write_tiny_lab

# Each right letter of "measure" earns a tenth.
AWARD = """
    letters = sum(ours == theirs for ours, theirs in zip(text, "measure"))
    trial.award(letters / 10, f"{letters} letters are right.")
    right = ["""


def verdict_after(share, then):
    def check(answer, trial):
        trial.award(share, "Half is there.")
        then(trial)

    return judge(Exercise(id="motto", title="a motto", takes="text", check=check, hints=[]), "")


def stack_fails(trial):
    raise StackError("It did not start.")


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        (lambda trial: trial.expect(False, "", "", ""), (False, 0.5, "Half is there.")),
        (lambda trial: trial.expect(True, "", "", ""), (True, 0, "")),
        (stack_fails, (False, 0, "")),
    ],
)
def test_only_an_answer_that_failed_has_a_share(then, expected):
    verdict = verdict_after(0.5, then)
    assert (verdict.passed, verdict.share, verdict.note) == expected


@pytest.mark.parametrize("share", [-0.1, 1, 40, float("nan")])
def test_an_impossible_share_is_refused(share):
    with pytest.raises(ValueError, match="less than 1"):
        verdict_after(share, print)


@pytest.mark.parametrize(
    ("checked", "final", "says"),
    [
        (["mea", "m"], "me", "does not pass, and earns 30% of its points. 3 letters are right."),
        (["mea"], "measu", "does not pass, and earns 50% of its points. 5 letters are right."),
        (["x"], "x", "does not pass. 0 letters are right."),
        (["measure", "m"], "m", None),
    ],
)
def test_the_best_of_the_checks_and_the_final_value_counts(sandbox, tmp_path, checked, final, says):
    folder = write_tiny_lab(tmp_path / "labs", public=True)
    labs = gradable_labs(write(folder, {"10.2_tiny.py": PUBLIC_MODULE.replace("\n    right = [", AWARD)}))
    Workspace(tmp_path / "me").install([labs["10.2"]])
    cells = [*(f'lab.check("motto", "{text}")' for text in checked), f'motto = "{final}"']
    packed = pack(write(tmp_path / "me", {NAME: notebook(*cells)}), labs, [], tmp_path / "work.zip")
    (gaps,) = gaps_in(packed, labs, sandbox)
    assert gaps.not_passing == ([f"exercise motto {says} Wanted: The motto"] if says else [])


@pytest.mark.parametrize(("shown", "status"), [(0.3, "graded"), (0.5, "review")])
def test_a_share_is_marked_and_a_higher_one_in_the_ledger_asks_for_a_review(sandbox, tmp_path, shown, status):
    folder = write_tiny_lab(tmp_path / "labs", public=True)
    labs = gradable_labs(write(folder, {"10.2_tiny.py": PUBLIC_MODULE.replace("\n    right = [", AWARD)}))
    record = Record(lab="10.2")
    record.set_earnings("motto", {"cell": shown})
    files = {NAME: notebook('motto = "mea"'), f"{LEDGER_FOLDER}/10.2.json": record.model_dump_json()}
    (row,) = grade(write(tmp_path / "me", files), labs, sandbox, tmp_path / "out").rows
    assert (row.score, row.status) == (0.6, status)
