"""Whose files are whose, and which are refused. Nothing here runs a submission."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.course.catalog import find
from labkit.errors import LabError
from labkit.grading.intake import files
from labkit.grading.intake.roster import with_roster
from labkit.grading.intake.students import find_submissions
from labkit.grading.intake.work import Work
from labkit.grading.marks import Student
from labkit.grading.rubric import read_rubric
from tests.labkit.grading.classroom import MOTTO, NAME, notebook, write, zipped

WORK = notebook(MOTTO)
OTHER_LAB = find("0.2").notebook.read_text("utf-8")
MARKER = {".labkit/workspace.json": "{}"}


@pytest.fixture
def found(labs, tmp_path):
    def in_given(content, as_zip=False):
        given = {"given.zip": zipped(content)} if as_zip else {f"given/{k}": v for k, v in content.items()}
        path = write(tmp_path, given) / ("given.zip" if as_zip else "given")
        return find_submissions([path], labs, tmp_path / "out")

    return in_given


@pytest.mark.parametrize("as_zip", [False, True])
@pytest.mark.parametrize(
    ("content", "students"),
    [
        ({NAME: WORK, "0.2.ipynb": OTHER_LAB}, ["given"]),
        ({NAME: WORK, "copy.ipynb": WORK, "lab_5_3_x.ipynb": WORK, "old/x.ipynb": WORK, **MARKER}, ["given"]),
        ({"a/x.ipynb": WORK, "b/deep/x.ipynb": WORK, "c.zip": zipped({NAME: WORK})}, ["a", "b", "c"]),
        ({"a.ipynb": WORK, "b.ipynb": WORK, "notes.txt": ""}, ["a", "b"]),
        ({"one_4821_99310_5_3_x.ipynb": WORK, "one_LATE_4821_99311_x-1.ipynb": WORK}, ["one_4821"]),
        ({"学生_2_7_7_x.ipynb": WORK, "two_8_text.html": "", "anon_Ab3dE_9_x.ipynb": WORK},
         ["anon_Ab3dE", "two_8", "学生_2"]),
        ({"Student One_11_assignsubmission_file/x.ipynb": WORK}, ["Student One_11"]),
        ({"Student One_11_assignsubmission_file_/x.ipynb": WORK,
          "Student One_12_assignsubmission_file_x.ipynb": WORK}, ["Student One_11", "Student One_12"]),
        ({"देवी_15_26_x.ipynb": WORK, "one--two_16_27_x.ipynb": WORK}, ["one--two_16", "देवी_15"]),
        ({"a_5_3_x.ipynb": WORK, "b_5_3_x.ipynb": WORK}, ["a_5_3_x", "b_5_3_x"]),
        ({f"{who}/hw_1_27_x.ipynb": WORK for who in "ab"}, ["a", "b"]),
        ({"a.ipynb": WORK, "b.ipynb": WORK, ".labkit/ledger/10.2.json": "{}"}, ["a", "b"]),
        ({"a.ipynb": WORK, "b.ipynb": WORK[:99]}, ["a", "b"]),
        ({NAME: WORK, "Untitled.ipynb": ""}, ["given"]),
        ({"a.ipynb": WORK, "a.pdf": "", "b.ipynb": WORK, "c.pdf": "", "rubric.yaml": ""}, ["a", "b", "c"]),
        ({"a/x.ipynb": WORK, "syllabus.pdf": ""}, ["a"]),
        ({"one_11_22_x.ipynb": WORK, "two_12_23_x.ipynb": WORK, **MARKER}, ["one_11", "two_12"]),
        ({"all/all/one_11_22_x.ipynb": WORK, "all/all/two_12_23_x.ipynb": WORK, "rubric.yaml": ""},
         ["one_11", "two_12"]),
        ({"Labs-7/Student One_11_assignsubmission_file/x.ipynb": WORK}, ["Student One_11"]),
        ({"a/x.ipynb": WORK, "b/x.ipynb": WORK, "b/marks.json": "", "b/grades.csv": ""}, ["a", "b"]),
    ],
)  # fmt: skip
def test_the_layout_says_who_the_students_are(found, content, students, as_zip):
    assert [submission.student.id for submission in found(content, as_zip)] == students


@pytest.mark.parametrize("given", ["class", "class.zip", "wrapped.zip"])
def test_a_student_whose_folder_holds_nothing_is_not_left_out(labs, tmp_path, given):
    content = {"a/x.ipynb": WORK, "b/.DS_Store": "", "c/.ipynb_checkpoints/x.ipynb": WORK, ".git/HEAD": ""}
    write(tmp_path / "class", content)
    (tmp_path / "class/d/work").mkdir(parents=True)
    content |= {"d/": "", "d/work/": ""}
    wrapped = {f"all/{name}": member for name, member in content.items()}
    write(tmp_path, {"class.zip": zipped(content), "wrapped.zip": zipped(wrapped)})
    submissions = find_submissions([tmp_path / given], labs, tmp_path / "out")
    problems = {one.student.id: Work(one.files, labs).problems for one in submissions}
    assert problems == {"a": [], **dict.fromkeys("bcd", ["The folder is empty."])}  # noqa: RUF024


def test_students_named_one_by_one_are_the_same_students(labs, tmp_path):
    content = {"a/work/x.ipynb": WORK, "b.zip": zipped({"workspace/deep/x.ipynb": WORK}), "c/x.pdf": ""}
    content |= {"D_1_assignsubmission_file/x.ipynb": WORK, "e_11_22_x.zip": zipped({NAME: WORK})}
    folder = write(tmp_path / "class", content)
    (folder / "f").mkdir()
    whole, one_by_one = (
        [one.student for one in find_submissions(paths, labs, tmp_path / "out")]
        for paths in ([folder], list(folder.iterdir()))
    )
    assert len(whole) == 6 and one_by_one == whole


def test_a_zip_is_read_when_it_is_all_that_a_workspace_holds(found, labs):
    (submission,) = found({"a/submission.zip": zipped({NAME: WORK}), "a/.labkit/workspace.json": "{}"})
    assert list(Work(submission.files, labs).labs) == ["10.2"]


def test_an_lms_name_gives_the_ids_that_its_gradebook_needs(found):
    canvas, moodle = found({"one_LATE_4821_9_x.ipynb": WORK, "two_11_assignsubmission_file/x.ipynb": WORK})
    assert (canvas.student.canvas_id, canvas.student.roster_id, canvas.student.late) == ("4821", "4821", True)
    assert (moodle.student.moodle_id, moodle.student.roster_id) == ("11", "two")


def test_only_a_lone_folder_or_notebook_has_no_roster_id(found):
    assert found({NAME: WORK})[0].student.roster_id is None
    assert found({NAME: WORK}, as_zip=True)[0].student.roster_id == "given"


def test_a_zip_from_a_mac_gives_the_same_students(labs, tmp_path):
    name = unicodedata.normalize("NFD", "élève").encode()
    content = zipped({f"all/{'@' * len(name)}/x.ipynb": WORK, "all/b/x.ipynb": WORK, "__MACOSX/all/._b": ""})
    write(tmp_path, {"mac.zip": content.replace(b"@" * len(name), name)})  # UTF-8, without the flag.
    assert [one.student.id for one in find_submissions([tmp_path / "mac.zip"], labs, tmp_path)] == [
        "b",
        "élève",
    ]


@pytest.mark.parametrize("entry", ["../x.ipynb", "/tmp/x.ipynb", "a/../../x", "..\\x.ipynb", "C:\\x.ipynb"])
def test_an_archive_that_escapes_is_refused_and_a_students_costs_only_them(found, labs, entry):
    with pytest.raises(LabError, match="points outside the archive"):
        found({entry: WORK}, as_zip=True)
    bad, good = found({"a.zip": zipped({entry: WORK}), "b.zip": zipped({NAME: WORK})})
    assert "points outside the archive" in Work(bad.files, labs).problems[0]
    assert list(Work(good.files, labs).labs) == ["10.2"]


def test_an_archive_is_refused_by_the_size_that_it_declares_and_never_read_past_it():
    content = zipped({"x.ipynb": bytes(3 * files.MB)})
    with pytest.raises(LabError, match="expands to over 2 MB"):
        files.in_zip(content, "big.zip", 2 * files.MB)
    liar = content.replace((3 * files.MB).to_bytes(4, "little"), (10).to_bytes(4, "little"))
    with pytest.raises(LabError, match="Bad CRC"):
        files.in_zip(liar, "liar.zip", files.MB)[0].read(files.MB)


def test_zips_within_zips_end(found, labs):
    content = zipped({NAME: WORK})
    for _ in range(45):
        content = zipped({"again.zip": content})
    (submission,) = found({"a/work.zip": content})
    assert "over 40 zips" in Work(submission.files, labs).problems[0]


def test_a_link_is_never_followed(found, labs, tmp_path):
    write(tmp_path, {"private.ipynb": WORK, "private.txt": "made-up", "given/a/real.ipynb": WORK})
    (tmp_path / "given/a/linked.ipynb").symlink_to(tmp_path / "private.ipynb")
    (tmp_path / "given/a/linked.txt").symlink_to(tmp_path / "private.txt")
    work = Work(found({"a/mine.txt": "mine"})[0].files, labs)
    assert work.problems == ["Cannot read linked.ipynb: it is a link, not a file."]
    assert work.companions(work.labs["10.2"].attempts[0]).contents == {"mine.txt": b"mine"}


@given(data=st.data())
def test_a_damaged_zip_is_a_message_and_never_a_crash(labs, data):
    content = bytearray(zipped({NAME: WORK, ".labkit/ledger/10.2.json": "{}"}))
    places = st.integers(0, 60) | st.integers(len(content) - 170, len(content) - 1)
    for place, value in data.draw(st.lists(st.tuples(places, st.integers(0, 255)), max_size=4)):
        content[place] = value
    (outer,) = files.in_zip(zipped({"work.zip": bytes(content)}), "class.zip", files.MB)
    work = Work([outer], labs)
    assert work.labs or work.problems


def test_a_roster_gives_ids_and_adds_those_who_handed_in_nothing(found, tmp_path):
    submissions = found({"one_4821_9_x.ipynb": WORK, "two_7_9_x.ipynb": WORK})
    write(tmp_path, {"roster.csv": "\ufeffSpring class;\r\n\r\nID;Student\r\n001;4821\r\n;\r\n003;three\r\n"})
    everyone, unlisted = with_roster(submissions, tmp_path / "roster.csv")
    ids = {one.student.id: one.student.roster_id for one in everyone}
    assert (ids, unlisted) == ({"one_4821": "001", "three": "003", "two_7": "7"}, ["two_7"])


@pytest.mark.parametrize("name", ["Ann\u00a0Lee", "ann\u202f lee", "\u200bAnn\u3000Lee\u200e", "Ann\tLee"])
def test_odd_spaces_in_a_name_still_match(found, tmp_path, name):
    for in_folder, in_roster in [("Ann Lee", name), (name, "Ann Lee")]:
        (submission,) = found({"a/x.ipynb": WORK})
        submission.student = Student(id=in_folder, name=in_folder)
        write(tmp_path, {"roster.csv": f"student,id\u00a0\n{in_roster},s1\u200b\n"})
        everyone, unlisted = with_roster([submission], tmp_path / "roster.csv")
        assert ([one.student.roster_id for one in everyone], unlisted) == (["s1"], [])


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("labs: [0.2, 5.3]", {"0.2": 1, "5.3": 1}),
        ("\ufeffLabs:\r\n  0.2:\r\n  '5.3': 2.5\r\n", {"0.2": 1, "5.3": 2.5}),
        ('labs:\n  - "5.3": 2\n  - 0.2\n  - 9.4: {weight: 3}', {"5.3": 2, "0.2": 1, "9.4": 3}),
        ("labs: {5.3: {Weight: '3', predictions: Accuracy}}", {"5.3": 3}),
    ],
)
def test_a_rubric_as_people_write_it(labs, tmp_path, text, weights):
    rubric = read_rubric(write(tmp_path, {"r.yaml": text}) / "r.yaml", labs)
    assert {lab: rule.weight for lab, rule in rubric.labs.items()} == weights


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("title: x\nlab: [0.2]", "line 2: `lab`: there is no such key"),
        ("labs: [5.33]", "Did you mean '5.3'"),
        ("labs: [5.3, '5.3': 2]", "lab 5.3 is given twice"),
        ("labs: {5.3: -1}", "greater than or equal to 0"),
        ("labs: {5.3: yes}", "valid number"),
        ("predictions: right", "'made', 'accuracy' or 'ignored'"),
        ("", "is not a rubric"),
    ],
)
def test_a_bad_rubric_names_the_cause(labs, tmp_path, text, cause):
    with pytest.raises(LabError, match=cause):
        read_rubric(write(tmp_path, {"r.yaml": text}) / "r.yaml", labs)
