"""Lab 2.1 ends with `labkit probe`, on the learner's agent behind the learner's route."""

import pytest

from labkit.authoring.shell import opened
from labkit.course.editions import learner_edition, solved_edition
from tests.labs import LABS

(ENTRY,) = [entry for entry in LABS if entry.id == "2.1"]


@pytest.mark.parametrize(
    ("edition", "findings"),
    [
        (solved_edition, {"auth-absent"}),
        (learner_edition, {"auth-absent", "card-bypass", "cors-origin-refused"}),
    ],
    ids=["solved", "untouched"],
)
def test_the_probe_finds_faults_until_the_lab_is_solved(edition, findings, tmp_path):
    cells = {cell.id: cell.source for cell in edition(ENTRY).cells}
    answers = [
        cells[f"check-{name}"].partition("lab.check(")[0] for name in ("stoppable_agent", "agent_route")
    ]
    with opened([cells["parameters"], cells["start"]], tmp_path) as run:
        report = run([*answers, cells["probe"]])["report"]
    assert {finding.id for finding in report.findings} == findings
    assert report.ok == (edition is solved_edition)
    assert "Streams end properly" in [passed.check for passed in report.passed]
