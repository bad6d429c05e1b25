import csv
import io
import json
from collections import Counter
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from labkit.course.trial import Step
from labkit.errors import LabError
from labkit.grading.lms.moodle import Worksheet, read_worksheet
from labkit.grading.marks import ExerciseMark, LabFacts, PredictionMark, Row, Student
from labkit.grading.marks_file import read_marks
from labkit.grading.reports.folder import write_reports
from labkit.grading.reports.insights import PredictionTally, hardest_exercises
from labkit.grading.reports.terminal import summary
from labkit.grading.results import Results
from labkit.grading.shards import merged
from labkit.grading.update import updated
from tests.axe import violations
from tests.browser import chromium, new_page
from tests.labkit.grading.classroom import table, write
from tests.labs import LABS

SCRIPT, FORMULA = "../<script>document.title='run'</script>|x", "=cmd()"
WORKSHEET = """\
Identifier,Full name,Status,Grade,Maximum Grade,Last modified (grade),Feedback comments
Participant 1,One,Submitted,,100.00,-,
Participant 2,=cmd(),Submitted,,100.00,-,Come and see me
Participant 3,,Submitted,55.00,100.00,-,
Participant 9,Student Nine,No submission,,100.00,-,
"""


def marked(student, passed, right):
    failure = None if passed else Step(False, "A request", SCRIPT, "HTTP 429")
    exercise = ExerciseMark(
        id="limit",
        title="a limit",
        score=3 if passed else 0,
        max_score=3,
        attempted=True,
        passed=passed,
        failure=failure,
    )
    guess = PredictionMark(
        id="status", prompt="Which?", score=1, max_score=1, said="200" if right else "403", observed="200",
        right=right, misconceptions=[] if right else ["The *browser* refuses."],
    )  # fmt: skip
    words = PredictionMark(id="why", prompt="Why?", score=0, max_score=0, free_text=True, said=SCRIPT)
    return Row(
        student=student,
        lab="0.2",
        status="graded",
        max_score=4,
        notes=[f"Cell 3 (`{SCRIPT}`) raised."],
        exercises=[exercise],
        predictions=[guess, words],
    )


IDS = ["one", FORMULA, SCRIPT, "absent"]
RESULTS = Results(
    title="Labs",
    batch="",
    labs={"0.2": LabFacts(title="Evidence", max_score=4, exercises={"limit": 3}, questions={"status": 1})},
    required=["0.2"],
    students=[Student(id=id, name=id, moodle_id=f"{n}", canvas_id=f"{n}") for n, id in enumerate(IDS, 1)],
    rows=[
        marked("one", True, True),
        marked(FORMULA, False, False),
        Row(student=SCRIPT, lab="", status="error", max_score=0, notes=["x.ipynb is not a notebook."]),
    ],
)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GITHUB_STEP_SUMMARY", str(folder / "job.md"))
        write_reports(RESULTS, folder / "out")
    return folder / "out"


def test_grades_csv_tells_a_zero_from_no_score_and_holds_no_formula(out):
    assert [list(row.values())[:5] for row in table(out / "grades.csv")] == [
        ["one", "0.2", "4", "4", "graded"],
        ["'=cmd()", "0.2", "1", "4", "graded"],
        [SCRIPT, "0.2", "", "4", "error"],
        ["absent", "0.2", "0", "4", "missing"],
    ]


def test_canvas_gets_no_row_that_would_erase_a_grade(out):
    assert (out / "canvas.csv").read_text().splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Labs",
        "Points Possible,,,,,4",
        "one,1,,,,4",
        "'=cmd(),2,,,,1",
        "absent,4,,,,0",
    ]


def filled(tmp_path, text):
    worksheet = Worksheet(read_worksheet(write(tmp_path, {"w.csv": text}) / "w.csv"))
    assert worksheet.unplaced(RESULTS)["the worksheet has no such participant or group"] == ["absent"]
    return list(csv.reader(io.StringIO(worksheet.filled(RESULTS).decode())))


def test_the_moodle_worksheet_is_scaled_and_keeps_what_the_instructor_wrote(tmp_path):
    assert [(row[1], row[3], *row[5:]) for row in filled(tmp_path, WORKSHEET)[1:]] == [
        ("One", "100.00", "-", "Lab 0.2: 4 of 4."),
        ("'=cmd()", "25.00", "-", "Come and see me"),
        ("", "55.00", "-", ""),
        ("Student Nine", "", "-", ""),
    ]


def test_a_worksheet_saved_by_a_spreadsheet_or_in_another_language(tmp_path):
    saved = "\ufeffWeek 3;;;\r\n\r\n" + WORKSHEET.replace(",", ";").replace("\n", "\r\n") + ";;;;\r\n"
    assert filled(tmp_path, saved) == filled(tmp_path, WORKSHEET)
    german = "ID,Name,Bewertung,Bestwertung,Geändert\n"
    german += "".join(f'Teilnehmer/in{n},{name},,"20,00",-\n' for n, name in enumerate(IDS[:3], 1))
    assert [row[2] for row in filled(tmp_path, german)] == ["Bewertung", "20,00", "5,00", ""]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,c\n1,2,3\n", "not a Moodle grading worksheet"),
        (WORKSHEET.replace("Maximum Grade", "Scale"), "not by a scale"),
        (WORKSHEET.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_file_that_is_no_worksheet_is_refused(tmp_path, text, cause):
    with pytest.raises(LabError, match=cause):
        filled(tmp_path, text)


def test_junit_and_gradescope_agree_with_the_model(out):
    suites = ElementTree.parse(out / "junit.xml").getroot()
    assert [suite.get("name") for suite in suites] == IDS
    assert [suites.get(count) for count in ("tests", "failures", "errors")] == ["6", "2", "1"]
    found = sorted(
        (json.loads(p.read_bytes()) for p in out.glob("gradescope/*/*")), key=lambda r: -r["score"]
    )
    assert [result["score"] for result in found] == [4, 1, 0, 0]
    assert [(test["name"], test["score"], test["status"]) for test in found[1]["tests"]] == [
        ("0.2 limit", 0, "failed"),
        ("0.2 predictions", 1, "passed"),
    ]
    assert {result["test_output_format"] for result in found} == {"text"}
    assert sum(result["output"].startswith("NOT GRADED") for result in found) == 1


def test_the_job_summary_keeps_names_as_text(out):
    html = MarkdownIt("commonmark").enable("table").render((out.parent / "job.md").read_text())
    assert "<td>../&lt;script&gt;document.title='run'&lt;/script&gt;|x</td>" in html


def test_the_pages_in_a_browser(out):
    with chromium() as browser:
        page, requests = new_page(browser), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((out / "report.html").as_uri())
        text = page.inner_text("body")
        assert "1 of 2 predicted otherwise" in text and "The browser refuses." in text and SCRIPT in text
        assert page.locator(".bars strong").all_inner_texts() == list("1010000001")
        assert (len(requests), page.locator("script").count()) == (1, 0)
        page.get_by_role("link", name=FORMULA).first.click()
        assert (page.inner_text("h1"), page.inner_text("li code")) == (FORMULA, SCRIPT)
        assert SCRIPT in page.inner_text("body") and page.locator("script").count() == 0
    assert len(list(out.glob("feedback/*.html"))) == len(IDS)


def test_the_pages_are_accessible_and_show_no_backtick_or_bare_id(tmp_path, pytestconfig):
    step = Step(False, "Reading `limit`", f"{'x' * 100} `a name that is cut short`", "A `dict`")

    def row(lab):
        exercises = [
            ExerciseMark(id=one.id, title=one.title, score=0, max_score=3, attempted=True, passed=False,
                         failure=step)
            for one in lab.exercises
        ]  # fmt: skip
        predictions = [PredictionMark(id=q.id, prompt=q.prompt, score=0, max_score=1) for q in lab.questions]
        mark = predictions[0]
        mark.said, mark.observed, mark.right, mark.misconceptions = "A `url`", "An `id`", False, ["`No`."]
        return Row(student="one", lab=lab.id, status="review", max_score=30, notes=["See `limit`."],
                   exercises=exercises, predictions=predictions)  # fmt: skip

    labs = [entry.lab for entry in LABS if pytestconfig.getoption("thorough") or entry.id in ("0.2", "5.3")]
    results = RESULTS.replaced(
        labs={lab.id: LabFacts(title=lab.title, max_score=30) for lab in labs},
        rows=[*map(row, labs), *RESULTS.rows[1:]],
    )
    write_reports(results, tmp_path)
    with chromium() as browser:
        page = new_page(browser, viewport={"width": 420, "height": 900})
        for name in ("report.html", "feedback/one.html"):
            page.goto((tmp_path / name).as_uri())
            page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
            assert "`" not in page.inner_text("body")
            assert page.evaluate("document.documentElement.scrollWidth") == 420
            for scheme in ("light", "dark"):
                page.emulate_media(color_scheme=scheme)
                assert violations(page) == []
        unlocked = [question for lab in labs for question in lab.questions[1:]]
        assert page.locator("details > ul > li").count() == len(unlocked)
        assert not [one.id for one in unlocked if "_" in one.id and one.id in page.inner_text("body").split()]


def results_with(rows):
    students = [Student(id=row.student, name=row.student, moodle_id=f"{n}") for n, row in enumerate(rows, 1)]
    return RESULTS.replaced(students=students, rows=rows)


def test_a_name_that_the_file_system_cannot_spell_still_gets_a_page(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.getfilesystemencoding", lambda: "ascii")
    write_reports(results_with([marked("Zoë", True, True)]), tmp_path)
    assert [path.name[:4] for path in tmp_path.glob("feedback/*")] == ["Zo_-"]


def test_failures_are_counted_by_probe(tmp_path):
    rows = [marked(f"s{n}", False, True) for n in range(9)]
    for n, (row, probe) in enumerate(
        zip(rows, ["expiry", "audience", "audience", *["skills"] * 6], strict=True)
    ):
        row.exercises[0].failure = Step(
            False, f"Try {n}", "True", "False" if n < 3 else f"word {n}", probe=probe
        )
    (tally,) = hardest_exercises(results_with(rows))
    assert tally.probes.most_common() == [("skills", 6), ("audience", 2), ("expiry", 1)]
    write_reports(results_with(rows), tmp_path)
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "6 × <strong>skills</strong>" in report and "word 3" in report and "word 4" not in report  # noqa: RUF001


def test_doubts_and_flags_reach_the_instructor_and_no_student(tmp_path):
    held, first, second, other = rows = [marked(name, name != "a", True) for name in "abcd"]
    held.status, held.doubts = "review", ["private doubt", "private step"]
    held.exercises[0].failure = Step(False, "A request", "200", "429", doubt="private step")
    first.exercises[0].identity = second.exercises[0].identity = "private id"
    other.exercises[0].identity = "their own"
    sheet = [["Identifier", "Grade", "Maximum grade", "Feedback comments"]]
    results = results_with(rows).replaced(
        worksheet=sheet + [[f"Participant {n}", "", "8", ""] for n in "1234"]
    )
    write_reports(results, tmp_path)
    texts = {path.name: path.read_text("utf-8") for path in tmp_path.glob("*.*") if path.is_file()}
    for text in (texts.pop("grades.csv"), texts.pop("report.html"), "\n".join(summary(results, "abcd"))):
        assert [text.count(f"private {what}") for what in ("doubt", "step", "id")] == [1, 1, 2]
        assert "their own" not in text
    del texts["marks.json"]
    for_students = [path.read_text("utf-8") for path in tmp_path.glob("[fg]*/**/*.*")]
    assert not any("private" in text for text in (*texts.values(), *for_students))
    assert sum("A person will look at this lab" in text for text in for_students) == 2
    assert [row["status"] for row in table(tmp_path / "grades.csv")] == ["review", *["graded"] * 3]
    assert [row["Grade"] for row in table(tmp_path / "moodle.csv")] == ["", *["8.00"] * 3]
    assert [row["Student"] for row in table(tmp_path / "canvas.csv")[1:]] == list("bcd")


def test_a_shared_id_is_flagged_across_shards_and_runs(tmp_path):
    rows = [marked(name, True, True) for name in "ab"]
    for number, row in enumerate(rows, 1):
        row.exercises[0].identity = "same"
        student = Student(id=row.student, name=row.student, canvas_id=f"{number}")
        part = RESULTS.replaced(students=[student], rows=[row], rubric="{}", shard=(number, 2))
        write_reports(part, tmp_path / row.student)
    first, second = (read_marks(tmp_path / name).replaced(shard=(1, 1)) for name in "ab")
    for joined in (merged([tmp_path / "a", tmp_path / "b"]), updated(first, second, tmp_path).results):
        assert [one.flags["0.2"][0][-5:] for one in joined.standings] == ["of b.", "of a."]


def test_a_misconception_is_counted_across_the_answers_that_hold_it():
    tally = PredictionTally("0.2", "Which?", wrong=Counter({("a, b", ("A", "B")): 2, ("a", ("A",)): 3}))
    assert tally.shared_misconceptions == {"A": 5, "B": 2}
