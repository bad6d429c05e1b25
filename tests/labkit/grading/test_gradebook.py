"""Which labs count, what they are worth, and what reaches a gradebook."""

import json
import random
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from labkit.course.catalog import entries, find
from labkit.course.editions import solution
from labkit.grading.marking import scoring
from labkit.grading.marks import Row
from labkit.grading.rubric import Rubric
from tests.labkit.grading.classroom import (
    DOUBLE,
    MODULE,
    MOTTO,
    NAME,
    STARTERS,
    notebook,
    table,
    write,
    write_tiny_lab,
    zipped,
)
from tests.labkit.grading.commands import canvas, moodle, pages, run, scores, worksheet

SOLVED, UNTOUCHED = notebook(MOTTO, DOUBLE, locked={"shade": "blue"}), notebook(*STARTERS)
HANDOUTS = {entry.notebook.name: entry.notebook.read_bytes() for entry in entries().values()}
OTHER_LAB = find("0.2").notebook.name
UPLOADS = [
    {NAME: SOLVED},
    {NAME: notebook(MOTTO)},
    {NAME: UNTOUCHED},
    {OTHER_LAB: HANDOUTS[OTHER_LAB]},
    {"submission.zip": zipped({NAME: SOLVED, **HANDOUTS})},
    {NAME: SOLVED, OTHER_LAB: "damaged"},
    {NAME: notebook(MOTTO), "final.ipynb": "damaged"},
    {"essay.pdf": "", "notes.ipynb": ""},
]


def hand_in(folder, uploads):
    for number, files in uploads.items():
        write(Path(folder, f"S{number}_{number}_assignsubmission_file"), files)
    write(Path(), {"sheet.csv": worksheet({number: f"S{number}" for number in range(1, 10)})})


def test_untouched_labs_in_a_zip_do_not_count(grade):
    hand_in("class", {1: UPLOADS[0], 2: UPLOADS[4]})
    assert "different labs" not in grade("class --moodle sheet.csv").output
    assert scores() == {("S1_1", "10.2"): "7", ("S2_2", "10.2"): "7"}
    assert (moodle()[1], moodle()[2]) == ("100.00", "100.00")
    assert canvas() == {"Points Possible": "100", "S1": "100", "S2": "100"}


def test_different_labs_are_reported_with_the_remedy(grade):
    hand_in("class", {1: UPLOADS[0], 2: UPLOADS[3]})
    for text in (grade("class").output, Path("marks/report.html").read_text("utf-8")):
        assert "1 on 10.2; 1 on 0.2" in text and "--rubric" in text
    assert scores() == {("S1_1", "10.2"): "7", ("S2_2", "0.2"): "0"}


@pytest.mark.parametrize("rubric", ["title: Labs", "labs: ['0.2', '10.2']"])
@pytest.mark.parametrize("seed", range(2))
def test_a_mark_is_the_same_whoever_else_is_in_the_class(grade, seed, rubric):
    chance, seen = random.Random(seed), {}
    uploads = dict(enumerate(chance.sample(UPLOADS, len(UPLOADS)), 1))
    write(Path(), {"rubric.yaml": rubric})
    for turn, size in enumerate([len(uploads), 1, 2, 2, 3, 5]):
        members = chance.sample(sorted(uploads), size)
        hand_in(f"class-{turn}", {number: uploads[number] for number in members})
        Path("marks/marks.json").unlink(missing_ok=True)
        grade(f"class-{turn} --rubric rubric.yaml --moodle sheet.csv")
        for number in members:
            name = f"S{number}_{number}"
            rows = [row for row in table(Path("marks/grades.csv")) if row["student"] == name]
            marks = canvas().get(f"S{number}"), canvas()["Points Possible"], moodle()[number]
            found = rows, marks, pages()[name]
            assert seen.setdefault(number, found) == found


@pytest.mark.parametrize("rubric", ["title: Labs", "labs: ['10.2']"])
def test_an_unreadable_file_never_becomes_a_zero(grade, rubric):
    beside = {"final.ipynb": "damaged"}
    hand_in("class", {1: {NAME: UNTOUCHED, **beside}, 2: beside, 3: {NAME: SOLVED, **beside}})
    write(Path(), {"rubric.yaml": rubric})
    grade("class --rubric rubric.yaml --moodle sheet.csv")
    assert [moodle()[number] for number in (1, 2, 3)] == ["", "", "100.00"]
    assert list(canvas()) == ["Points Possible", "S3"]


@pytest.mark.parametrize(
    ("rubric", "possible", "marks", "said"),
    [
        ("title: Labs (1234)\npoints: 50", "50", ["50", "14.29"], "a: 50 of 50"),
        ("title: 'Labs  (1234) '\nlabs: ['10.2']", "", ["100%", "28.57%"], "holds percentages"),
        ("labs: ['10.2']", "7", ["7", "2"], "a: 7 of 7"),
    ],
)
def test_canvas_marks_are_on_the_assignments_scale(grade, rubric, possible, marks, said):
    write(Path(), {"class/a/x.ipynb": SOLVED, "class/b/x.ipynb": notebook(MOTTO), "rubric.yaml": rubric})
    assert said in grade("class --rubric rubric.yaml").output
    assert list(canvas().values()) == [possible, *marks]
    gradescope = json.loads(Path("marks/gradescope/a/results.json").read_bytes())
    assert gradescope["score"] == float(possible or 7)
    assert sum(test["score"] for test in gradescope["tests"]) == pytest.approx(gradescope["score"])


@pytest.mark.parametrize("weight", [1, 0.7])
@pytest.mark.parametrize("lab_id", entries())
def test_exercises_carry_two_thirds_and_the_total_is_kept(lab_id, weight):
    lab, rules = find(lab_id).lab, {"labs": {lab_id: weight}}
    facts = Rubric.model_validate(rules).facts(lab)
    earlier = Rubric.model_validate(rules | {"exercise_share": 0}).facts(lab)
    assert earlier.exercises == {exercise.id: exercise.points * weight for exercise in lab.exercises}
    assert earlier.questions == {question.id: question.points * weight for question in lab.questions}
    wanted = max(sum(earlier.exercises.values()), 2 / 3 * earlier.max_score)
    assert sum(facts.exercises.values()) == pytest.approx(wanted)
    full_marks = round(sum([*facts.exercises.values(), *facts.questions.values()]), 6)
    assert full_marks == facts.max_score == earlier.max_score


def test_predictions_earn_a_third_of_a_lab_or_all_of_one_with_no_exercise():
    def earned(lab):
        answers = {question.id: question.parse(raw) for question, raw in solved if question.points}
        marks = scoring.prediction_marks(lab, answers, {})
        row = Row(student="a", lab=lab.id, status="graded", max_score=0, predictions=marks)
        row.weigh(Rubric().facts(lab))
        return row.score

    entry = find("5.3")
    predictions = solution(entry).predictions
    solved = [(question, predictions.get(question.id)) for question in entry.lab.questions]
    assert (Rubric().max_score(entry.lab), Rubric().max_score(find("9.4").lab)) == (26, 18)
    assert (earned(entry.lab), earned(replace(entry.lab, exercises=[]))) == (pytest.approx(26 / 3), 17)


def test_a_sentence_that_is_worth_points_waits_for_a_person(grade, tmp_path):
    own = write_tiny_lab(tmp_path / "labs")
    write(own, {"10.2_tiny.py": MODULE.replace('"Because."', '"Because.", points=2')})
    hand_in("class", {1: {NAME: notebook(MOTTO, locked={"why": "asdf"})}, 2: {NAME: notebook(MOTTO)}})
    result = grade("class --moodle sheet.csv --min 0", labs=own)
    assert "to mark in marking-sheet.csv: 1." in result.output and "has looked: S1_1." in result.output
    assert (result.exit_code, "No final score to compare with 0%: S1_1" in result.output) == (1, True)
    rows = table(Path("marks/grades.csv"))
    assert [(row["score"], row["status"]) for row in rows] == [("2", "review"), ("2", "graded")]
    assert (moodle()[1], moodle()[2], "S1" in canvas()) == ("", "22.22", False)
    assert "not marked yet" in pages()["S1_1"]
    assert ElementTree.parse("marks/junit.xml").getroot().get("errors") == "1"


def test_those_who_handed_in_nothing_have_no_score(grade):
    roster = "student,id\n" + "".join(f"s{number},{number}\n" for number in range(10))
    write(Path(), {f"class/s{number}/x.ipynb": UNTOUCHED for number in range(8)} | {"roster.csv": roster})
    assert "s9: nothing handed in" in grade("class --roster roster.csv").output
    assert "8 of 10 students have a final score" in Path("marks/report.html").read_text("utf-8")
    assert [row["status"] for row in table(Path("marks/grades.csv"))] == ["graded"] * 8 + ["missing"] * 2
    assert len(canvas()) == 1 + 8


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("grade class --no-sandbox --out .", ["grades.csv", "summary.md", "marks.json", "feedback/a.html"]),
        ("merge part --out .", ["canvas.csv", "report.html"]),
        ("gradescope", ["autograder.zip"]),
        ("workflow .", [".github/workflows/labkit-class.yml"]),
    ],
)
def test_no_command_destroys_a_file_of_the_instructors(tmp_path, monkeypatch, command, names):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"class/a/x.ipynb": HANDOUTS[OTHER_LAB], "feedback/mine.html": "mine"})
    run("grade class --no-sandbox --out part")
    write(tmp_path, dict.fromkeys(names, "mine"))
    output = run(command).output
    (kept,) = Path(".labkit/kept").iterdir()
    assert str(kept) in output
    assert {path.read_text() for path in (Path("feedback/mine.html"), *(kept / n for n in names))} == {"mine"}
    assert "Replaced" not in run(command).output
