"""The marks that a person gives: adjustments.csv and the marking sheet."""

import csv
import shutil
from pathlib import Path

import pytest

from labkit.errors import LabError
from labkit.grading.tables import encoded
from tests.labkit.grading.classroom import DOUBLE, MOTTO, notebook, table, write
from tests.labkit.grading.commands import canvas, pages, run, scores

HEADER = "student,lab,item,points,comment\n"
RUBRIC = "points: 7\nlabs: ['10.2']\n"
WHY = '=1+1, "cause" <b>é</b>'
CLASS = {
    "class/student-1/lab.ipynb": notebook(MOTTO, locked={"shade": "red", "why": WHY}),
    "class/student-2/lab.ipynb": notebook(
        DOUBLE, 'motto = "I am not"', locked={"shade": "blue", "why": "So."}
    ),
    "class/student-3/lab.ipynb": "{damaged",
    "roster.csv": "student,id\n" + "".join(f"student-{n},s{n}\n" for n in range(1, 5)),
    "rubric.yaml": RUBRIC,
}
GRADE = "class --rubric rubric.yaml --roster roster.csv"
_graded = []


@pytest.fixture
def marks(grade, tmp_path_factory):
    """student-1 has 3 of 7, student-2 is under review, student-3 has no score, and student-4 is absent."""
    write(Path(), CLASS)
    if not _graded:
        grade(GRADE)
        _graded.append(shutil.copytree("marks", tmp_path_factory.mktemp("graded") / "marks"))
    shutil.copytree(_graded[0], "marks", dirs_exist_ok=True)


def adjust(rows, header=HEADER, options=""):
    write(Path(), {"marks/adjustments.csv": header + rows})
    return run(f"rescore marks {options}").output


def totals():
    return {name[-1]: total for name, total in canvas().items() if name != "Points Possible"}


def sheet():
    with Path("marks/marking-sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_sheet(rows):
    Path("marks/marking-sheet.csv").write_bytes(encoded([list(rows[0]), *(row.values() for row in rows)]))


def test_a_row_replaces_a_mark_settles_a_review_and_survives_regrading(marks, grade):
    assert totals() == {"1": "3"}
    rows = (
        "student-1,10.2,double,2.5,<i>Nearly</i>\nstudent-2,10.2,motto,,It is not the motto\n"
        "student-3,10.2,,6,Seen on paper\ns4,10.2,double,50%,By email\n"
    )
    adjust(rows)
    expected = {"1": "5.5", "2": "5", "3": "6", "4": "2"}
    assert totals() == expected
    assert "Notebooks run in the sandbox: 0." in grade(GRADE).output
    said = grade(f"{GRADE} --fresh").output
    assert totals() == expected
    assert "warning" not in said
    assert {row["status"] for row in table(Path("marks/grades.csv"))} == {"graded"}
    assert "&lt;i&gt;Nearly&lt;/i&gt;" in pages()["student-1"]
    assert "Seen on paper" in Path("marks/gradescope/student-3/results.json").read_text()
    assert Path("marks/adjustments.csv").read_text() == HEADER + rows
    adjust("")
    assert totals() == {"1": "3"}


def test_a_row_settles_only_what_it_is_about(marks):
    said = adjust("student-2,10.2,double,3,\nstudent-3,10.2,double,3,")
    assert totals() == {"1": "3"}
    assert "Give points for the whole lab" in said
    adjust("student-2,10.2,,,Checked")
    assert totals() == {"1": "3", "2": "5"}


def test_a_changed_answer_is_named_and_another_change_is_not(marks, grade):
    write(
        Path(), {"marks/adjustments.csv": f"{HEADER}student-1,10.2,motto,1,Copied\nstudent-2,10.2,motto,2,"}
    )
    write(Path(), {
        "class/student-1/lab.ipynb": notebook(f"# A comment\n{MOTTO}", DOUBLE, locked={"shade": "red"}),
        "class/student-2/lab.ipynb": notebook(DOUBLE, 'motto = "I am you"', locked={"shade": "blue"}),
    })  # fmt: skip
    for said in (grade(GRADE).output, run("rescore marks").output):
        assert said.count("The answer has changed") == 1
        assert "since you wrote adjustments.csv, the row `student-2, 10.2, motto`" in said
    assert ["changed since" in page for _, page in sorted(pages().items())] == [False, True, False, False]
    assert (scores()["student-2", "10.2"], totals()) == ("7", {"1": "6"})  # The new doubt is not settled.
    assert "has changed" not in adjust("student-2,10.2,motto,2,Still right")
    assert totals() == {"1": "7", "2": "7"}


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffStudent;Lab;Item;Points;Comment\r\nSTUDENT-1 ;10,2;Double;2,5;Yes, mostly\r\n;;;;\r\n",
        "Appeals\n\npoints\tcomment\titem\tlab\tstudent\tby\n2.50\tYes, mostly\tdouble\tLab 10.2\ts1\tTA\n",
        f"{HEADER}student-1, , double, 5/8, Yes, mostly\n{HEADER}student-2,10.2,why,,\n",
        f'{HEADER}student-1,10.2,double,62.5%, "Yes, mostly"\n' * 2,
    ],
)
def test_it_is_read_as_people_save_it(content, marks):
    adjust(content, header="")
    assert totals() == {"1": "5.5"}
    assert "Yes, mostly" in pages()["student-1"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("studnet-1,10.2,double,2,", "There is no student 'studnet-1'. Did you mean 'student-1'"),
        ("student-1,10.3,double,2,", "Did you mean '10.2'"),
        ("student-1,10.2,duoble,2,", "Did you mean 'double'"),
        ("student-1,,,2,", "It needs a lab"),
        ("student-1,10.2,double,40,", "40 is more than it is worth, 4"),
        ("student-1,10.2,why,1,", "Give it points in the rubric"),
        ("student-1,10.2,double,+2,", "adds nothing"),
        ("student-1,10.2,double,nan,", "is not a mark"),
        ("student-1,10.2,double,2,5,Nearly", "A comma has split"),
        ("student-1,10.2,double,2,\ns1,,double,3,", "sets the same mark"),
        ('student-1,10.2,double,2,"Open\nstudent-2,10.2,,1,', "never closed"),
    ],
)
def test_a_wrong_row_is_named_and_changes_no_mark(rows, cause, marks):
    before = Path("marks/marks.json").read_bytes()
    with pytest.raises(LabError, match=cause):
        adjust(rows)
    assert Path("marks/marks.json").read_bytes() == before


def test_a_new_weight_keeps_the_share_that_was_given(marks, tiny_folder):
    adjust("student-1,10.2,double,4,")
    write(Path(), {"new.yaml": "labs: {'10.2': {weight: 2, weights: {double: 1.5}, predictions: accuracy}}"})
    said = run(f"rescore marks --rubric new.yaml --labs {tiny_folder}").output
    assert canvas() == {"Points Possible": "18", "student-1": "16"}
    assert "gave 4 of 4. With the new weight, that is 12 of 12" in said
    adjust("student-1,10.2,double,4,,12", header="student,lab,item,points,comment,out_of\n")
    assert canvas()["student-1"] == "8"
    write(Path(), {"new.yaml": "labs: ['10.2', '0.2']"})
    with pytest.raises(LabError, match=r"Lab 0\.2 was not graded"):
        run(f"rescore marks --rubric new.yaml --labs {tiny_folder}")


def test_free_text_is_marked_in_its_sheet_which_loses_nothing(marks, grade, tiny_folder):
    write(Path(), {"rubric.yaml": "sentence_points: 3\nlabs: ['10.2']"})
    run(f"rescore marks --rubric rubric.yaml --labs {tiny_folder}")
    assert totals() == {}
    first, second = sheet()
    assert (first["answer"], first["out_of"], second["student"]) == (f"'{WHY}", "3", "student-2")
    save_sheet([first | {"points": "2", "comment": "Good", "by": "TA"}, second | {"points": "0", "by": ""}])
    saved = Path("marks/marking-sheet.csv").read_bytes()
    run("rescore marks")
    assert totals() == {"1": "5"}  # The sentence was not why student-2 is under review.
    assert Path("marks/marking-sheet.csv").read_bytes() == saved

    write(Path(), {"class/student-0/lab.ipynb": notebook(MOTTO, locked={"why": "New"})})
    write(Path(), {"rubric.yaml": "labs: {'10.2': {points: {why: 6}}}"})
    grade(GRADE)
    found = [(row["points"], row["out_of"], row["by"]) for row in sheet()]
    assert found == [("", "6", ""), ("2", "3", "TA"), ("0", "3", "")]
    assert totals() == {"1": "7"}
    adjust("student-1,10.2,why,6,On appeal\nstudent-0,10.2,why,1,")
    assert totals() == {"0": "3", "1": "9"}


def test_adjustments_survive_a_merge(grade):
    write(Path(), {name: text for name, text in CLASS.items() if "student-3" not in name})
    rows = "student-1,10.2,double,4,In a shard\nstudent-2,10.2,,1,In a shard\n"
    write(
        Path(), {"a/adjustments.csv": HEADER + rows, "marks/adjustments.csv": f"{HEADER}student-2,10.2,,2,"}
    )
    for number, out in enumerate("ab", 1):
        grade(f"class --rubric rubric.yaml --shard {number}/2", out)
    run("merge a b --out marks")
    assert totals() == {"1": "7", "2": "2"}
    write(Path(), {"b/adjustments.csv": f"{HEADER}studnet-2,10.2,,1,"})
    with pytest.raises(LabError, match="no student 'studnet-2'"):
        run("merge a b --out marks")
    shutil.rmtree("a")
    grade("class --rubric rubric.yaml")
    assert totals() == {"1": "7", "2": "2"}


def test_a_workbook_that_was_not_saved_as_csv_is_named(marks):
    write(Path(), {"marks/Adjustments.xlsx": b"PK"})
    assert "Adjustments.xlsx is not read" in run("rescore marks").output


def test_next_weeks_work_does_not_replace_this_weeks_and_a_student_can_leave(marks, grade):
    files = {f"next/student-{n}/lab.ipynb": notebook(locked={"shade": "red"}) for n in (1, 2, 3)}
    write(Path(), files | {"next.yaml": "title: Week 2"})
    with pytest.raises(LabError, match="seems to be other work"):
        grade("next --rubric next.yaml")
    assert "Removed the marks of student-1" in run("rescore marks --drop s1").output
    assert sorted(pages()) == ["student-2", "student-3", "student-4"]
