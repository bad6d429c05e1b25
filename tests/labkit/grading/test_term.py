"""Four weeks of a course with 60 students, against marks that are worked out here with plain arithmetic."""

import csv
import json
import random
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from labkit.errors import LabError
from labkit.grading.tables import encoded
from tests.labkit.grading.classroom import DOUBLE, MOTTO, notebook, table, write, zipped
from tests.labkit.grading.commands import moodle, pages, run

STUDENTS = range(1, 61)
DUE = datetime(2027, 2, 1, 23, 59)
ANSWERS = {
    "motto": {True: MOTTO, False: 'motto = "guess"'},
    "double": {True: DOUBLE, False: "def double(n):\n    return n * 3"},
}


class Week:
    """One Moodle assignment. Moodle gives each student another participant number in each."""

    def __init__(self, week, grade, labs):
        self.draw, self.name, self._grade, self._labs = random.Random(week), f"week-{week}", grade, labs
        self.number = dict(zip(STUDENTS, self.draw.sample(range(100, 999), 60), strict=True))
        self.due = DUE + timedelta(weeks=week)
        self.work = {n: self._some_work() for n in STUDENTS}
        self.time = {n: self.due - timedelta(minutes=self.draw.randrange(3000)) for n in STUDENTS}
        self.group, self.in_moodle = {}, {}

    def _some_work(self):
        # Most hand in only a prediction, so that few kernels have to start.
        tried = {name: self.draw.random() < 0.7 for name in ANSWERS if self.draw.random() < 0.08}
        return tried | {"shade": self.draw.choice(["red", "blue"])}

    def earned(self, n, motto=2, double=4, shade=1, right_only=False):
        work = self.work[n]
        predicted = work["shade"] == "blue" or not right_only
        return motto * work.get("motto", 0) + double * work.get("double", 0) + shade * predicted

    def rubric(self, **keys):
        keys = {"title": self.name, "points": 10, "labs": ["10.2"], "due": str(self.due)} | keys
        write(Path(), {f"{self.name}.yaml": json.dumps(keys | {"late_penalty": "10% per day, at most 30%"})})

    def grade(self, students=None, options=""):
        files = {}
        for n in students or self.work:
            owner = f"{self.group[n]}_{self.group[n][-2:]}" if self.group else f"student-{n}_{self.number[n]}"
            work = self.work[n]
            cells = [ANSWERS[name][work[name]] for name in ANSWERS if name in work]
            locked = {name: work[name] for name in ("shade", "why") if name in work}
            # What a student's own file says about time must count for nothing.
            path = f"{owner}_assignsubmission_file/lab.ipynb"
            files[path] = notebook(*cells, locked=locked, at="2027-01-01T00:00:00Z")
        write(Path(), {"download.zip": zipped(files)})
        return self._grade(f"download.zip {self._files()} {options}", self.name).output

    def rescore(self):
        return run(f"rescore {self.name} {self._files()} --labs {self._labs}").output

    def upload(self):
        """Returns the grade of each student in Moodle."""
        grades = moodle(self.name)
        self.in_moodle = {n: grades[self.number[n]] for n in STUDENTS}
        return {n: float(grade) for n, grade in self.in_moodle.items() if grade}

    def _files(self):
        header = ["Identifier", "Full name", "Email address", "Status", "Group", "Grade", "Maximum grade"]
        rows = [
            [
                f"Participant {self.number[n]}", f"student-{n}", f"s{n}@example.test", "Submitted",
                self.group.get(n, ""), self.in_moodle.get(n, ""), "10.00",
                f"{self.time[n]:%A, %d %B %Y, %I:%M %p}" if n in self.work else "-", "-", "",
            ]
            for n in STUDENTS
        ]  # fmt: skip
        header += ["Last modified (submission)", "Last modified (grade)", "Feedback comments"]
        write(Path(), {"worksheet.csv": encoded([header, *rows])})
        return f"--rubric {self.name}.yaml --moodle worksheet.csv"


def close_to(expected):
    return pytest.approx(expected, abs=0.0051)


def test_a_term(grade, tiny_folder):
    one, two, three, four = (Week(number, grade, tiny_folder) for number in range(1, 5))

    # Week 1: student-7 uploads 25 hours late, after the class was graded. student-8 never does.
    late_work = {"motto": True, "double": True, "shade": "red"}
    del one.work[7], one.work[8]
    one.rubric()
    one.grade()
    first = {n: one.earned(n) / 7 * 10 for n in one.work}
    assert one.upload() == close_to(first)
    one.work[7], one.time[7] = late_work, one.due + timedelta(hours=25)
    one.grade([7])
    first[7] = 8
    assert one.upload() == close_to(first)

    # Week 2: three are five days late. One has a long enough extension, and one is given a short one later.
    for n in (11, 12, 13):
        two.work[n], two.time[n] = late_work, two.due + timedelta(days=5)
    extensions = {"student-11": str(two.time[11])}
    two.rubric(extensions=extensions)
    two.grade()
    second = {n: two.earned(n) / 7 * 10 for n in STUDENTS} | {11: 10, 12: 7, 13: 7}
    assert two.upload() == close_to(second)
    two.rubric(extensions=extensions | {"student-12": str(two.due + timedelta(days=4))})
    two.rescore()
    second[12] = 9
    assert two.upload() == close_to(second)

    # Week 3: groups of three, and a sentence that is worth 3 points.
    for n in STUDENTS:
        leader = n - (n - 1) % 3
        three.group[n], three.time[n] = f"Team {leader:02}", three.time[leader]
        three.work[n] = three.work[leader] | {"why": f"Reason {leader % 4}"}
    three.rubric(sentence_points=3, points=20)
    three.grade()
    assert three.upload() == {}
    assert "No total until" in run("gradebook week-1 week-2 week-3").output
    with Path("week-3/marking-sheet.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    for row in rows:
        row[header.index("points")] = row[header.index("answer")][-1]
    write(Path(), {"week-3/marking-sheet.csv": encoded([header, *rows])})
    three.rescore()
    third = {n: three.earned(n) + int(three.work[n]["why"][-1]) for n in STUDENTS}
    assert three.upload() == close_to(third)

    # Week 4: an appeal by a student who was a minute late. Then a regrade, with another weight and rule.
    four.work[20], four.time[20] = {"double": False, "shade": "blue"}, four.due + timedelta(minutes=1)
    four.rubric()
    four.grade()
    assert four.upload()[20] == close_to(1 / 7 * 10 * 0.9)
    write(
        Path(), {"week-4/adjustments.csv": "student,lab,item,points,comment\nstudent-20,10.2,double,3,Upheld"}
    )
    four.rubric(labs={"10.2": {"weights": {"motto": 2.5}}}, predictions="accuracy")
    four.work[21] = {"motto": True, "shade": "red"}
    assert "Notebooks run in the sandbox: 1." in four.grade()
    fourth = {n: four.earned(n, motto=5, right_only=True) for n in STUDENTS} | {20: (3 + 1) * 0.9}
    assert four.upload() == close_to(fourth)
    assert "Upheld" in pages("week-4")[f"student-20_{four.number[20]}"]

    run("gradebook week-1 week-2 week-3 week-4")
    book = {row["id"]: row for row in table(Path("gradebook.csv"))}
    expected = {
        f"s{n}@example.test": first.get(n, 0) + second[n] + 2 * third[n] + fourth[n] for n in STUDENTS
    }
    assert {email: float(row["total"]) for email, row in book.items()} == close_to(expected)
    assert book["s8@example.test"]["notes"] == "week-1: nothing handed in"
    assert (book["s7@example.test"]["week-1 (of 10)"], book["s7@example.test"]["max_score"]) == ("8", "50")


def test_a_gradebook_follows_canvas_ids_and_the_rubrics_groups(grade):
    right, wrong = notebook(locked={"shade": "blue"}), notebook()
    write(Path(), {
        "a/student_1_7_x.ipynb": right, "a/student_2_7_x.ipynb": wrong, "a/=other_3_7_x/x.ipynb": right,
        "b/renamed_1_7_x.ipynb": wrong, "b/student_2_7_x.ipynb": right,
        "c/team/x.ipynb": right, "c/other/x.ipynb": wrong,
        "plain.yaml": "points: 7", "groups.yaml": "points: 14\ngroups: {Team: [1, student_2]}",
        "vague.yaml": "groups: {team: [student]}",
    })  # fmt: skip
    for folder, rubric in [("a", "plain"), ("b", "plain"), ("c", "groups")]:
        grade(f"{folder} --rubric {rubric}.yaml", f"marks-{folder}")
    assert "Not in every assignment" in run("gradebook marks-a marks-b marks-c marks-a").output
    found = [(row["student"], row["id"], row["total"]) for row in table(Path("gradebook.csv"))]
    assert found == [
        ("'=other_3_7_x", "", "1"),
        ("other", "", "0"),
        ("student", "1", "3"),
        ("student", "2", "3"),
    ]
    grade("c --rubric vague.yaml", "marks-c")
    with pytest.raises(LabError, match="student in marks-c may be either of two people"):
        run("gradebook marks-a marks-c")
    with pytest.raises(LabError, match=r"a has no marks\.json"):
        run("gradebook a")
