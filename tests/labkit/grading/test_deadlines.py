"""Who is late, by each LMS's own record, and what it costs."""

import json
from pathlib import Path

import pytest

from labkit.errors import LabError
from labkit.grading import autograder
from labkit.grading.marks import Student
from labkit.grading.rubric import Rubric, read_rubric
from tests.labkit.grading.classroom import DOUBLE, MOTTO, notebook, table, write
from tests.labkit.grading.commands import canvas, moodle, pages, run
from tests.labkit.grading.test_gradescope import container, results

SOLVED = notebook(MOTTO, DOUBLE, locked={"shade": "blue"})
DAILY = {"due": "2027-02-01", "late_penalty": "10% per day, at most 25%"}
EXTENDED = {"extensions": {"STUDENT-1": "2027-02-03 12:00"}}


@pytest.mark.parametrize(
    ("rubric", "student", "percent", "doubt"),
    [
        (DAILY, {"handed_in": "2027-02-01 23:59:59"}, 0, ""),
        (DAILY, {"handed_in": "2027-02-02 00:00"}, 10, ""),
        (DAILY, {"handed_in": "2027-02-02 23:59"}, 10, ""),
        (DAILY, {"handed_in": "2027-02-03 00:00"}, 20, ""),
        (DAILY, {"handed_in": "2027-03-03 00:00"}, 25, ""),
        (DAILY | {"grace_minutes": 5}, {"handed_in": "2027-02-02 00:04"}, 0, ""),
        (DAILY | {"grace_minutes": 5}, {"handed_in": "2027-02-02 00:05"}, 10, ""),
        (DAILY | {"late_penalty": "2,5 % an Hour"}, {"handed_in": "2027-02-02 02:00"}, 7.5, ""),
        (DAILY | EXTENDED, {"handed_in": "2027-02-03 12:00"}, 0, ""),
        (DAILY | EXTENDED, {"handed_in": "2027-02-03 12:01"}, 10, ""),
        (DAILY, {"handed_in": "2027-02-03 12:00", "extension": "2027-02-04 09:00"}, 0, ""),
        (DAILY, {"handed_in": "2027-02-01 12:00", "extension": "2027-01-04 09:00"}, 0, ""),
        (DAILY | {"due": "2027-02-01 23:59 +01:00"}, {"handed_in": "2027-02-01T15:00:00-08:00"}, 10, ""),
        (DAILY | {"due": "2027-02-01 23:59 +01:00"}, {"handed_in": "2027-02-01T14:59:00-08:00"}, 0, ""),
        (DAILY, {"handed_in": "2027-02-01T15:00:00-08:00"}, 0, "offset"),
        (DAILY, {"handed_in": "2/3/2027 10:00"}, 0, "one meaning"),
        (DAILY, {"moodle_id": "4"}, 0, "no worksheet"),
        ({"late_penalty": "10%"}, {"handed_in": "2027-02-02 10:00"}, 0, "no `due`"),
        ({"late_penalty": "10%"}, {"late": True}, 10, ""),
        ({"late_penalty": "10%"} | EXTENDED, {"late": True}, 0, ""),
        (DAILY, {"canvas_id": "4"}, 0, ""),
        (DAILY, {"late": True}, 0, "gives no time"),
        (DAILY | {"handed_in": {"student-1": "2027-02-03 08:00"}}, {"late": True}, 20, ""),
        ({}, {"late": True}, 0, ""),
    ],
)
def test_the_penalty(rubric, student, percent, doubt):
    deadline = Rubric.model_validate(rubric).deadline
    lateness = deadline.applied_to([Student(id="student-1", name="student-1", **student)])["student-1"]
    assert lateness.percent == percent
    assert doubt in lateness.doubt if doubt else not lateness.doubt


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("late_penalty: 0.1", "write `10%`"),
        ("late_penalty: 110%", "write `10%`"),
        ("due: 01/02/2027", "line 1: `due`: '01/02/2027' is not a date and time that has one meaning"),
        ("labs: {'10.2': {weights: {moto: 2}}}", "Did you mean 'motto'"),
    ],
)
def test_a_rubric_that_could_mean_two_things_is_refused(text, cause, labs, tmp_path):
    with pytest.raises(LabError, match=cause):
        read_rubric(write(tmp_path, {"rubric.yaml": text}) / "rubric.yaml", labs)


def test_canvas_late_mark_and_a_misspelt_extension(grade):
    files = {f"class/student{n}_{'LATE_' if n else ''}{n}_77_lab.ipynb": SOLVED for n in range(3)}
    rubric = "points: 50\nlate_penalty: 20%\nextensions: {student2: 2027-02-03, studnet1: 2027-02-03}"
    write(Path(), files | {"rubric.yaml": rubric})
    said = grade("class --rubric rubric.yaml").output
    assert canvas() == {"Points Possible": "50", "student0": "50", "student1": "40", "student2": "50"}
    assert "There is no student 'studnet1'. Did you mean 'student1_1'?" in said
    late = table(Path("marks/grades.csv"))[1]
    assert (late["score"], late["before_penalty"], late["late"]) == ("5.6", "7", "late")
    assert "<td>50</td>" in pages()["student1_1"]
    assert "<td>40</td>" in pages()["student1_1"]
    Path("class/student2_LATE_2_77_lab.ipynb").rename("class/renamed_LATE_2_77_lab.ipynb")
    write(Path(), {"rubric.yaml": "points: 50\nlate_penalty: 50%"})
    for command in (lambda: grade("class"), lambda: run("rescore marks")):
        assert "rubric.yaml has changed since" in command().output
        assert canvas() == {"Points Possible": "50", "student0": "50", "student1": "40", "renamed": "50"}
    said = grade("class --rubric rubric.yaml").output
    assert "lower than before: renamed_2 (100% to 50%), student1_1 (80% to 50%)" in said
    assert "The earlier marks are in" in said


def sheet(header, *rows):
    lines = [f'Teilnehmer/in{n},student-{n},"{status}",,"10,00",Ja,"{time}",-' for n, status, time in rows]
    return "\n".join([header, *lines])


def test_moodle_in_german_dates_only_the_work_that_it_knew(grade):
    header = "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Änderbar,Abgabe geändert,Bewertung geändert"
    on_time, late = "Montag, 1. Februar 2027, 23:59", "Mittwoch, 3. Februar 2027, 08:00"
    granted = "Zur Bewertung abgegeben - Abgabeende verlängert bis: Donnerstag, 4. Februar 2027, 12:00"
    write(Path(), {
        **{f"class/student-{n}_{n}_assignsubmission_file/lab.ipynb": SOLVED for n in (1, 2, 3)},
        "more/student-4_4_assignsubmission_file/lab.ipynb": SOLVED,
        "rubric.yaml": json.dumps(DAILY), "empty.yaml": "{}",
        "first.csv": sheet(header, (1, "", on_time), (2, "zu spät", late), (3, granted, late), (4, "", "-")),
        "second.csv": sheet(header, (1, "", late), (2, "", late), (3, granted, late), (4, "", late)),
    })  # fmt: skip

    def grades():
        return [row["Bewertung"] for row in table(Path("marks/moodle.csv"))]

    grade("class --rubric rubric.yaml --moodle first.csv")
    assert grades() == ["10,00", "8,00", "10,00", ""]
    with pytest.raises(LabError, match="they have a late penalty"):
        grade("more --rubric empty.yaml")
    assert (
        "student-4_4 is not known: no worksheet gives the time" in grade("more --rubric rubric.yaml").output
    )
    assert grades() == ["10,00", "8,00", "10,00", ""]
    run("rescore marks --moodle second.csv")
    assert grades() == ["10,00", "8,00", "10,00", "8,00"]  # The graded work of student-1 was on time.
    grade("class --rubric rubric.yaml")
    assert grades() == ["10,00", "8,00", "10,00", "8,00"]


def test_an_appeal_replaces_our_grade_in_moodle_and_not_one_typed_there(grade):
    header = "Identifier,Full name,Grade,Maximum grade\n"
    write(Path(), {
        **{f"class/student-{n}_{n}_assignsubmission_file/lab.ipynb": notebook(MOTTO) for n in (1, 2)},
        "first.csv": header + "Participant 1,student-1,,7.00\nParticipant 2,student-2,,7.00",
        "second.csv": header + "Participant 1,student-1,2.00,7.00\nParticipant 2,student-2,3.50,7.00",
    })  # fmt: skip
    grade("class --moodle first.csv")
    write(Path(), {"marks/adjustments.csv": "student,lab,item,points\nstudent-1,10.2,double,4"})
    run("rescore marks")
    assert "student-2_2: Moodle has another grade" in run("rescore marks --moodle second.csv").output
    assert moodle() == {1: "6.00", 2: "3.50"}


@pytest.mark.parametrize(
    ("rubric", "own_due", "score"),
    [
        ("", None, 4.9),
        ("", "2027-02-03T23:00:00-08:00", 6.3),
        ("extensions: {b@example.test: 2027-02-09 12:00Z}", None, 7),
    ],
)
def test_gradescope_takes_the_times_from_its_metadata(rubric, own_due, score, shared_sandbox, tmp_path):
    container(tmp_path, f"late_penalty: 10% per day\n{rubric}", {"x.ipynb": SOLVED})
    metadata = {
        "created_at": "2027-02-04T08:00:00.5-08:00",
        "assignment": {"due_date": "2027-02-01T23:00:00.000000-08:00"},
        "users": [
            {"email": "a@example.test"},
            {"email": "b@example.test", "assignment": {"due_date": own_due}},
        ],
    }
    autograder.main(write(tmp_path, {"submission_metadata.json": json.dumps(metadata)}))
    assert results(tmp_path)["score"] == score
    assert ("7 before the late penalty" in results(tmp_path)["output"]) == (score < 7)


def test_the_autograder_needs_to_know_the_time_zone(tmp_path):
    write(tmp_path, {"rubric.yaml": "due: 2027-02-01 23:59"})
    with pytest.raises(LabError, match="offset"):
        run(f"gradescope --rubric {tmp_path}/rubric.yaml --out {tmp_path}/a.zip")
