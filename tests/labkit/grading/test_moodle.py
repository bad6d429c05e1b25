"""Which rows of a Moodle worksheet get the mark of each entry in a download."""

import csv
import io
from pathlib import PurePosixPath

import pytest

from labkit.grading import lms
from labkit.grading.lms.moodle import Worksheet
from labkit.grading.marks import ExerciseMark, LabFacts, Row
from labkit.grading.results import Results

ENGLISH = ["Identifier", "Full name", "Status", "Group", "Marker", "Grade", "Maximum grade"]
GERMAN = ["ID", "Vollständiger Name", "Status", "Gruppe", "Bewerter/in", "Bewertung", "Bestwertung"]
PEOPLE = {7: ("Ann Lee", "Team Blue"), 8: ("Bo O'Neil", "Team Red"), 9: ("Cy Wu", "Team Red")}


def placed(entries, people, header, without=()):
    """The first entry earned 1, the second 2. Returns each participant's grade, and the causes."""
    paths = [PurePosixPath(f"{entry}_assignsubmission_file/x.ipynb") for entry in entries]
    students, rows = [lms.recognise(path, ()).student for path in paths], []
    for score, student in enumerate(students, 1):
        mark = ExerciseMark(id="x", title="x", score=score, max_score=10, attempted=True, passed=True)
        rows.append(Row(student=student.id, lab="0.2", status="graded", max_score=10, exercises=[mark]))
    labs = {"0.2": LabFacts(title="", max_score=10)}
    results = Results(title="", batch="", labs=labs, students=students, rows=rows)
    word = "Participant " if header is ENGLISH else "Teilnehmer/in"
    table = [[f"{word}{n}", name, "", group, "Dr Ho", "", "10.00"] for n, (name, group) in people.items()]
    left_out = [ENGLISH.index(name) for name in without]
    sheet = Worksheet([[cell for n, cell in enumerate(row) if n not in left_out] for row in (header, *table)])
    _, *filled = csv.reader(io.StringIO(sheet.filled(results).decode()))
    return "".join(row[-2][:1] or "-" for row in filled), " ".join(sheet.unplaced(results))


@pytest.mark.parametrize("without", [[], ["Marker"]])
@pytest.mark.parametrize("header", [ENGLISH, GERMAN])
@pytest.mark.parametrize(
    ("entries", "changes", "grades", "cause"),
    [
        (["Team Red_7", "Team Blue_8"], {}, "211", ""),
        (["Team Red_70"], {}, "-11", ""),
        (["Team Blue-Ann Lee_7", "Team Red-Bo ONeil_8"], {}, "12-", ""),
        (["Lee, Ann Marie_7", "Bo\u00a0ONeil_8"], {}, "12-", ""),
        (["Default group"], {7: ("Ann Lee", "Default group")}, "1--", ""),
        (["Ramp;D 12 a b_8"], {7: ("Ann Lee", "R&D: 1/2 a_b")}, "1--", ""),
        (["Ann Lee_8"], {9: ("Cy Wu", "Ann Lee")}, "--1", ""),
        (["Ann Lee_7"], {7: ("Ann Lee", "Ann Lee")}, "1--", ""),
        (["Ann Lee_7"], {9: ("Cy Wu", "Ann Lee")}, "---", "both a group and the participant"),
        (["Team Red_7"], {7: ("Ann Lee", "Team_Red")}, "---", "two groups"),
        (["Team Red_1", "Team Red_2", "Team Blue_3"], {}, "3--", "two submissions"),
        (["Team Green_7"], {}, "---", "gives this number to someone else"),
        (["Di Fox_6"], {}, "---", "no such participant or group"),
    ],
)
def test_a_mark_reaches_its_owners_or_nobody(entries, changes, grades, cause, header, without):
    found, causes = placed(entries, PEOPLE | changes, header, without)
    assert found == grades
    assert cause in causes if cause else not causes


@pytest.mark.parametrize("header", [ENGLISH, GERMAN])
def test_a_groups_id_is_not_a_participants_even_without_the_group_column(header):
    assert placed(["Team Red_7"], PEOPLE, header, without=["Group"])[0] == "---"


@pytest.mark.parametrize(("header", "word"), [(ENGLISH, "Participant"), (GERMAN, "Teilnehmerin")])
def test_blind_marking(header, word):
    assert placed([f"{word}_8"], PEOPLE, header, without=["Full name", "Group"]) == ("-1-", "")
    assert placed(["Team Red_7"], PEOPLE, header, without=["Full name"]) == ("-11", "")
