"""Grading into a folder that already holds marks."""

import shutil
from pathlib import Path

import pytest

from labkit.course.catalog import find
from labkit.errors import LabError
from tests.labkit.grading.classroom import DOUBLE, MOTTO, NAME, STARTERS, notebook, table, write, zipped
from tests.labkit.grading.commands import canvas, moodle, pages, run, scores, worksheet

NONE, TWO, SIX = notebook(*STARTERS), notebook(MOTTO), notebook(MOTTO, DOUBLE)
RELEASED_MARKS = Path(__file__).parents[2] / "fixtures" / "77353d7" / "marks.json"


def folders(names, work=NONE, parent="class"):
    write(Path(parent), {f"{name}/{NAME}": work for name in names})


def totals(out="marks"):
    return {student: score for (student, _), score in scores(out).items()}


def exports(out):
    files = (path for path in Path(out).rglob("*") if path.suffix in (".csv", ".html", ".xml", ".md"))
    return {path.relative_to(out): path.read_bytes() for path in files if ".labkit" not in path.parts}


@pytest.mark.parametrize(
    ("entry", "inside", "work"),
    [
        ("{name}", f"/{NAME}", lambda content: content),
        ("{name}", f"/week/{NAME}", lambda content: content),
        ("{name}.ipynb", "", lambda content: content),
        ("{name}.zip", "", lambda content: zipped({NAME: content})),
        ("{name}.zip", "", lambda content: zipped({f"work/{NAME}": content, "data/a.txt": ""})),
        ("{name}_4{number}_9_x.ipynb", "", lambda content: content),
        ("{name}_4{number}_9_submission.zip", "", lambda content: zipped({NAME: content})),
        ("{name}_{number}_assignsubmission_file", f"/{NAME}", lambda content: content),
    ],
)
def test_one_student_graded_alone_gives_what_the_whole_class_would(grade, entry, inside, work):
    names = dict(enumerate(["ann", "bo", "cy"], 1))
    places = [f"class/{entry.format(name=name, number=number)}" for number, name in names.items()]
    write(Path(), {f"{place}{inside}": work(NONE) for place in places})
    write(Path(), {"sheet.csv": worksheet(names), "roster.csv": "student,id\nann,1\nbo,2\ncy,3\ndi,4\n"})
    options = f"--roster roster.csv{' --moodle sheet.csv' if 'assign' in entry else ''}"
    grade(f"class {options}")
    write(Path(), {f"{places[1]}{inside}": work(TWO)})
    assert "Kept the earlier marks of ann" in grade(f"{places[1]} --fresh").output
    grade(f"class {options}", out="whole")
    assert list(totals().values()) == ["0", "2", "0", "0"]
    assert exports("marks") == exports("whole")


def test_a_roster_neither_erases_earlier_marks_nor_doubles_a_late_student(grade):
    roster = "student,id\n41,s1\n42,s2\n43,s3\n44,s4\n"
    write(Path(), {"roster.csv": roster, "a_41_9_x.ipynb": TWO, "b_42_9_x.ipynb": SIX, "c_43_9_x.ipynb": TWO})
    grade("a_41_9_x.ipynb --roster roster.csv")
    assert grade("b_42_9_x.ipynb --roster roster.csv --min 50").exit_code == 0
    grade("c_43_9_x.ipynb")
    assert totals() == {"44": "0", "a_41": "2", "b_42": "6", "c_43": "2"}


@pytest.mark.parametrize(
    "rubric", ["labs: {'10.2': 2}", "predictions: ignored", "title: Week 2", "points: 9"]
)
def test_marks_from_different_rubrics_are_never_mixed(grade, rubric):
    folders("ab", TWO)
    write(Path(), {"rubric.yaml": rubric, "limits.yaml": "limits: {cell_seconds: 99}"})
    grade("class")
    before = exports("marks")
    with pytest.raises(LabError, match="holds marks for b, and they were made with another rubric"):
        grade("class/a --rubric rubric.yaml")
    assert exports("marks") == before
    assert (
        grade("class/a --rubric limits.yaml").exit_code == grade("class --rubric rubric.yaml").exit_code == 0
    )


def test_another_assignment_is_not_mixed_with_this_one(grade):
    folders("abc", TWO)
    write(Path("next"), {f"{name}/x.ipynb": find("0.2").notebook.read_bytes() for name in "ab"})
    grade("class")
    with pytest.raises(LabError, match="another assignment"):
        grade("next")
    assert "a had marks for lab 10.2, which their new work does not hold" in grade("next/a").output


@pytest.mark.parametrize("paths", ["class", "class/*"])
@pytest.mark.parametrize(("others", "work"), [("bc", SIX), ("", TWO)])
def test_a_renamed_folder_has_one_row_and_one_page(grade, paths, others, work):
    folders(["ann", *others], TWO)
    grade(" ".join(map(str, Path().glob(paths))))
    shutil.rmtree("class/ann")
    folders(["anna"], work)
    assert "Removed the marks of ann." in grade(" ".join(map(str, Path().glob(paths)))).output
    gradescope = {path.name for path in Path("marks/gradescope").iterdir()}
    assert set(totals()) == set(pages()) == gradescope == {"anna", *others}
    (kept,) = Path("marks/.labkit/kept").iterdir()
    assert totals(kept)["ann"] == "2"


@pytest.mark.parametrize("second", ["a", "abc", "e", "efgh", "abe"])
def test_another_download_under_the_same_name_loses_no_marks(grade, second):
    write(Path(), {"class.zip": zipped({f"{name}/{NAME}": TWO for name in "abcd"})})
    grade("class.zip")
    write(Path(), {"class.zip": zipped({f"{name}/{NAME}": NONE for name in second})})
    grade("class.zip")
    assert totals() == dict.fromkeys("abcd", "2") | dict.fromkeys(second, "0")


def test_a_new_name_in_the_lms_is_the_same_student(grade):
    write(Path(), {"class/a_41_9_x.ipynb": NONE, "class/b_42_9_x.ipynb": NONE, "z_41_10_x.ipynb": TWO})
    grade("class")
    grade("z_41_10_x.ipynb")
    assert (totals(), set(pages())) == ({"b_42": "0", "z_41": "2"}, {"b_42", "z_41"})


def test_shards_can_be_regraded_merged_and_graded_into_one_folder(grade):
    folders("abcd")
    for number in (1, 2):
        grade(f"class --shard {number}/2", out=f"part-{number}")
        grade(f"class --shard {number}/2", out="both")
    assert set(totals("both")) == set("abcd")
    folders("a", TWO)
    folders("z", SIX, parent="late")
    grade("class/a", out="part-1")
    grade("late")
    run("merge part-1 part-2 --out marks")
    assert totals() == {"a": "2", "b": "0", "c": "0", "d": "0", "z": "6"}

    grade("class/b", out="part-1")
    with pytest.raises(LabError, match="Two shards hold b"):
        run("merge part-1 part-2 --out marks")
    assert "Removed the marks of b" in grade("class --shard 1/2", out="part-1").output
    assert run("merge part-1 part-2 --out marks").exit_code == 0


def test_marks_of_a_newer_labkit_are_left_alone(grade):
    folders("a")
    write(Path(), {"marks/marks.json": '{"version": 3}'})
    with pytest.raises(LabError, match="newer labkit"):
        grade("class")


def test_released_marks_open_and_their_doubts_become_private(grade):
    write(Path(), {"old/marks.json": RELEASED_MARKS.read_bytes()})
    assert "someone else's answer" in run("merge old --out marks").output
    assert list(totals().values()) == ["18", "3", "0", "", "0"]
    assert canvas() == {"Points Possible": "18", "student-1": "18", "student-3": "0"}
    assert "someone else's answer" in table(Path("marks/grades.csv"))[1]["notes"]
    for seen in (pages()["student-2"], Path("marks/gradescope/student-2/results.json").read_text()):
        assert "A person will look" in seen and "student-1" not in seen and "roster" not in seen


def test_released_marks_are_updated_only_under_the_same_weights(grade):
    write(Path(), {"marks/marks.json": RELEASED_MARKS.read_bytes()})
    write(Path(), {"student-4.ipynb": find("9.4").notebook.read_bytes()})
    for rubric in ("exercise_share: 0.9", "labs: ['9.4', '0.2']", "title: Week 2"):
        write(Path(), {"rubric.yaml": rubric})
        with pytest.raises(LabError, match="an earlier labkit made them"):
            grade("student-4.ipynb --rubric rubric.yaml")
    grade("student-4.ipynb")
    assert list(totals().values()) == ["18", "3", "0", "0", "0"]


def test_moodle_csv_is_updated_from_the_earlier_worksheet(grade):
    folders(["A_1_assignsubmission_file", "B_2_assignsubmission_file"], TWO)
    write(Path(), {"sheet.csv": worksheet({1: "A", 2: "B", 3: "C"})})
    grade("class --moodle sheet.csv")
    folders(["C_3_assignsubmission_file"], SIX, parent="late")
    assert "give --moodle a new worksheet" in grade("late").output
    assert moodle() == {1: "28.57", 2: "28.57", 3: "85.71"}


def test_an_old_download_that_lowers_a_corrected_mark_says_so_and_keeps_a_copy(grade):
    write(Path(), {"all.zip": zipped({"a_41_8_x.ipynb": TWO, "b_42_8_x.ipynb": TWO}), "a_41_9_x.ipynb": SIX})
    assert "had" not in grade("all.zip").output + grade("a_41_9_x.ipynb").output
    assert "a_41 had 6 and now has 2" in grade("all.zip").output
    (kept,) = Path("marks").glob(".labkit/kept/*/grades.csv")
    assert table(kept)[0]["score"] == "6"


def test_a_grade_that_was_changed_in_moodle_stays_while_others_are_regraded(grade):
    folders(["A_1_assignsubmission_file", "B_2_assignsubmission_file"], TWO)
    write(Path(), {"sheet.csv": worksheet({1: "A", 2: "B"})})
    grade("class --moodle sheet.csv")
    write(Path(), {"sheet.csv": Path("marks/moodle.csv").read_text().replace("28.57", "80.00", 1)})
    folders(["B_2_assignsubmission_file"], SIX, parent="late")
    assert "for A_1: Moodle has another grade" in grade("late --moodle sheet.csv").output
    assert moodle() == {1: "80.00", 2: "85.71"}
    grade("class")
    assert moodle() == {1: "28.57", 2: "28.57"}
