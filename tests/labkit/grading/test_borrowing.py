import pytest

from labkit.course.catalog import entries, find
from labkit.grading.intake.notebooks import Cell
from labkit.grading.marking.borrowing import borrowings
from tests.labkit.grading.classroom import bare_notebook, grade, write

OPENING = 'import labkit\nfrom labkit.labs import capstone\nlab = labkit.start("9.4")'


@pytest.mark.parametrize(
    ("source", "borrows"),
    [
        ("from labkit.labs.capstone.faults import deployment", True),
        ("from labkit.labs.capstone import inherit, faults", True),
        ("capstone.workbench.faults.deployment('a', [])", True),
        ("from labkit.labs.capstone import inherit, team_of\nfaults = capstone.run_a_shift(lab)", False),
    ],
)
def test_only_the_labs_insides_are_borrowed(source, borrows):
    assert bool(borrowings(find("9.4"), [Cell(1, OPENING), Cell(2, source)])) == borrows


def test_a_capstone_that_the_lab_repaired_for_you_earns_nothing_and_is_flagged(sandbox, tmp_path):
    answer = "repaired_deployment = capstone.faults.deployment('student-1', [])"
    write(tmp_path, {"class/student-1/x.ipynb": bare_notebook(OPENING, answer)})
    (row,) = grade(tmp_path / "class", entries(), sandbox, tmp_path / "out").rows
    assert (row.status, row.score) == ("review", 0)
    assert "uses `capstone.faults`" in row.notes[0]
