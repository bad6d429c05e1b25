import base64
import json
import random
import re
from contextlib import closing
from dataclasses import replace

import pytest

from labkit import views
from labkit.course import Choice
from labkit.grading.intake.notebooks import Cell
from labkit.grading.labs import gradable_labs, serialise_lab
from labkit.grading.marking.learner_client import LearnerClient
from labkit.grading.marks import PredictionMark, Row
from labkit.grading.reports.debrief import MAX_BARS, MAX_QUESTIONS, debrief_page
from labkit.grading.results import Results
from labkit.grading.reveals import MAX_EVIDENCE, Reveal, reveal_of
from labkit.grading.sandbox.limits import Limits
from labkit.views.base import View
from labkit.views.browser import web_client
from stack.launcher.credentials import Credentials
from tests.axe import violations
from tests.browser import chromium, new_page
from tests.labkit.grading.classroom import OPENING, bare_notebook, grade, write

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
MODULE = f"""
import os
from types import SimpleNamespace
from markupsafe import Markup
from labkit import views
from labkit.course import Choice, Fields, Lab, Number, Option, Order, Sentence

PARTIES = [
    Option("agent", "The agent", "The agent comes later."), Option("gateway", "The `gateway`"),
    Option("model", "The model", "The model is last."),
]
PLOT = views.View(Markup('<img alt="A plot" src="data:image/png;base64,{PIXEL}">'), "")


def long_table(seen):
    rows = views.table({{"call": n, "by": f"<b>{{seen[0]}}</b>"}} for n in range(30))
    return views.folded("Details", views.text("Inside")) + rows


def choice(id, show):
    return Choice(
        id=id, prompt="Who refuses?", options=PARTIES, observe=lambda seen: seen[0], show=show,
        explanation="It stands in front.",
    )


LAB = Lab(
    id="10.2", title="Kinds", minutes=1, stack={{"services": ["web"]}}, exercises=[],
    questions=[
        choice("who", long_table),
        Fields(
            id="diff", prompt="What changes?", observe=lambda a, b: (a, b), show=views.json_diff,
            options=[Option("name", "`name`", "It keeps its name."), Option("url", "`url`")],
            explanation="Rewritten.",
        ),
        Order(
            id="path", prompt="In which order?", options=PARTIES, observe=list,
            show=lambda seen: views.sequence([SimpleNamespace(route=tuple(seen), what="POST", status=200)]),
            explanation="Front to back.",
        ),
        Number(
            id="calls", prompt="How many?", unit="calls", observe=int, show=lambda seen: PLOT,
            too_low="Retries count.", explanation="Two retries.",
        ),
        choice("raises", lambda seen: 1 / 0),
        choice("dies", lambda seen: os._exit(1)),
        Sentence(id="why", prompt="Why?", explanation="Because."),
    ],
)
"""
CELLS = [
    *OPENING,
    'seen = ["gateway"]\nlab.reveal("who", seen)\nseen[0] = "changed later"',
    'lab.reveal("diff", {"name": "a", "url": "b"}, {"name": "a", "url": "c"})',
    'lab.reveal("path", ["gateway", "agent", "model"])',
    'lab.reveal("calls", 3)',
    'lab.reveal("raises", ["gateway"])',
]
DIES = 'lab.reveal("dies", ["gateway"])'
RIGHT = {"who": "gateway", "diff": ["url"], "path": ["gateway", "agent", "model"], "calls": 3}
RIGHT |= {"raises": "gateway", "why": "typed by a student"}
WRONG = {"who": "agent", "diff": ["name", "url"], "path": ["agent", "gateway", "model"], "calls": 1}
CLASS = {
    "student-1": RIGHT | WRONG | {"raises": "model"},
    "student-2": RIGHT | WRONG | {"calls": 40},
    "student-3": RIGHT | {"who": "model"},
    "student-4": RIGHT | {"who": "typed by a student"},
}


def lab_with(folder, cells):
    solution = json.dumps({"predictions": RIGHT | {"dies": "gateway"}, "exercises": {}})
    files = {"10.2_kinds.ipynb": bare_notebook(*cells), "10.2_kinds.py": MODULE}
    return gradable_labs(write(folder, files | {"solutions/10.2_kinds.yaml": solution}))


def graded(folder, sandbox, cells, answers):
    files = {f"{name}/10.2_kinds.ipynb": bare_notebook(*cells, locked=one) for name, one in answers.items()}
    return grade(write(folder / "class", files), lab_with(folder / "labs", cells), sandbox, folder / "runs")


@pytest.fixture(scope="module")
def results(tmp_path_factory, sandbox):
    return Results.model_validate_json(
        graded(tmp_path_factory.mktemp("debrief"), sandbox, CELLS, CLASS).model_dump_json()
    )


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def opened(browser, results, tmp_path):
    """Opens the debrief. Any request, script error or breach of the page's policy fails the test."""
    path, problems, pages = tmp_path / "debrief.html", [], []
    path.write_bytes(debrief_page(results))

    def open_at(slide="", **options):
        page = new_page(browser, viewport={"width": 1280, "height": 720}, **options)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
        page.goto(f"{path.as_uri()}#{slide}")
        pages.append(page)
        return page

    yield open_at
    for page in pages:
        page.close()
    assert problems == []


def html_of(results):
    return dict(
        re.findall(r'<section class="slide" id="(.*?)"(.*?)</section>', debrief_page(results).decode(), re.S)
    )


def slides(results):
    """The words of each slide's body."""
    return {
        name: " ".join(re.sub(r"<[^>]*>", " ", html.partition("</header>")[2]).split())
        for name, html in html_of(results).items()
    }


def made_up(marks, reveals=None):
    rows = [Row(student="student-1", lab="1.1", status="graded", max_score=0, predictions=marks)]
    return Results(
        title="<Week> 1", batch="", labs={}, students=[], rows=rows, reveals={"1.1": reveals or {}}
    )


def mark(name="n", **fields):
    return PredictionMark(id=name, prompt=f"{name}?", score=0, max_score=0, **fields)


def test_each_kind_has_its_question_split_evidence_answer_and_explanation(results):
    text = slides(results)
    assert text["q1"] == "Who refuses? The agent The gateway The model Choose one."
    assert "The agent 2 The gateway 0 The model 1 3 predictions. Not shown: 1 from" in text["q1-split"]
    assert "0 &lt;b&gt;gateway&lt;/b&gt;" in text["q1-evidence"]  # As it was when the lab revealed it.
    assert "The agent 2 ✓ The gateway 0 The model 1 0 of 4 predicted this." in text["q1-answer"]
    assert text["q1-why"] == "It stands in front. 2 of 4 predicted “The agent” The agent comes later."
    assert "name 2 ✓ url 4 2 of 4 predicted exactly this." in text["q2-answer"]
    assert "url changed" in text["q2-evidence"] and "Where 2 of 4 differed Ticked" in text["q2-why"]
    assert "The agent 2 ✓ 2 0 The gateway ✓ 2 2 0 The model 0 0 ✓ 4" in text["q3-answer"]
    assert "Observed: 3 calls 1 call 1 ✓ 3 calls 2 40 calls 1" in text["q4-answer"]
    assert "1 of 4 predicted “1 call” Retries count." in text["q4-why"]


def test_nothing_names_a_student_or_repeats_what_one_typed(results):
    private = ("student-", "typed by", "10.2_kinds")
    assert all(word in results.model_dump_json() for word in private)
    for shown in (results, results.replaced(reveals={})):
        assert [word for word in private if word.encode() in debrief_page(shown)] == []
    own_kind = made_up([mark(answer="typed by", said="typed by", right=False)], {"n": Reveal()})
    assert b"typed by" not in debrief_page(own_kind)


@pytest.mark.parametrize("name", WRONG)
def test_the_question_and_the_split_are_the_same_whatever_happened(results, name):
    def if_it_were(truth):
        made = [one for row in results.rows for one in row.predictions if one.id == name]
        marks = [
            one.model_copy(update={"right": one.answer == truth, "observed": str(truth)}) for one in made
        ]
        return html_of(
            made_up(marks, {name: results.reveals["10.2"][name].model_copy(update={"truth": truth})})
        )

    one, other = if_it_were(RIGHT[name]), if_it_were(WRONG[name])
    assert [one[slide] == other[slide] for slide in ("q1", "q1-split", "q1-answer")] == [True, True, False]


def test_a_view_that_raises_costs_only_its_own_evidence(results):
    assert [(row.doubts, row.score) for row in results.rows] == [([], 5)] * 4
    text = slides(results)
    assert "could not be drawn" in text["q5-evidence"] and "It stands in front." in text["q5-why"]


def test_a_view_that_ends_the_kernel_costs_no_mark(tmp_path, sandbox):
    results = graded(tmp_path, sandbox, [*CELLS, DIES], {"student-1": RIGHT | {"dies": "agent"}})
    [row] = results.rows
    assert (row.status, [mark.right for mark in row.predictions]) == ("graded", [True] * 5 + [False, None])
    assert "0 of 1 predicted this." in slides(results)["q1-answer"]


def test_a_students_kernel_draws_nothing_and_its_reveals_are_ignored(tmp_path, sandbox):
    setup = {
        "lab": serialise_lab(lab_with(tmp_path, CELLS)["10.2"], private=False),
        "files": {},
        "private": [],
    }
    supplies = "lab._learner._reveals['who'] = {'evidence': '<b>mine</b>'}"
    with (
        sandbox.worker_group() as start,
        closing(LearnerClient(start, setup, Limits(), lambda *check: False)) as kernel,
    ):
        for number, source in enumerate([*OPENING, DIES, "assert not lab._learner._reveals", supplies]):
            assert kernel.run(Cell(number, source)) is None
        message = kernel.send({})
    assert (message.observed, message.reveals) == ({"dies": "gateway"}, {})


def test_evidence_holds_no_credential_or_frame_and_is_never_huge(tmp_path):
    question = Choice(id="q", prompt="", options=[], observe=str, show=lambda view: view, explanation="")
    credentials = Credentials.open_or_create(tmp_path)
    token, private_key = credentials.token("me", 0), (credentials.folder / "issuer.key").read_text()
    secrets = [token, token[:70], credentials.api_key, private_key, "Bearer " + "k" * 20 + "/k"]
    view = views.table({"sent": secret} for secret in secrets) + views.text("Bearer token") + web_client("x")
    html = reveal_of(question, "", [view]).evidence
    assert re.findall("<td>(?:Bearer )?(.*?)\n?</td>", html, re.S) == ["(hidden)"] * 5
    assert "Bearer token" in html and "iframe" not in html
    image = base64.b64encode(random.Random(0).randbytes(200_000)).decode()
    assert reveal_of(question, "", [View(image, "")]).evidence == image
    assert reveal_of(question, "", [views.text("x" * MAX_EVIDENCE)]).evidence == ""
    assert reveal_of(replace(question, show=str), "", ["not a view"]).evidence == ""


def test_marks_from_an_older_labkit_still_give_a_split(results):
    without_answers = {"rows": {"__all__": {"predictions": {"__all__": {"answer"}}}}}
    old = Results.model_validate(results.model_dump(exclude=without_answers))
    text = slides(old.replaced(reveals={}))
    assert "The agent 2 The model 1" in text["q1-split"] and "an older labkit" in text["q1-evidence"]
    assert "Observed: The gateway" in text["q1-answer"] and "The agent comes later." in text["q1-why"]
    # One student's regrade adds the reveals, and leaves the other rows as they were.
    text = slides(old)
    assert "The gateway" in text["q1"] and "The agent 2 The model 1" in text["q1-split"]


def test_an_outcome_that_was_not_offered_is_written_out():
    reveal = Reveal(kind="choice", options={"a": "A"}, truth="It timed out")
    made = mark(answer="a", said="A", right=False, observed="It timed out")
    assert "Observed: It timed out A 1" in slides(made_up([made], {"n": reveal}))["q1-answer"]


@pytest.mark.parametrize("reveals", [{"n": Reveal(kind="number")}, {}])
def test_300_numbers_fit_on_a_slide_and_each_is_counted(reveals):
    numbers = [12] * 100 + random.Random(0).sample(range(13, 10**6), 200)
    marks = [mark(answer=n, said=f"{n} ms", right=n == 12, observed="12 ms") for n in numbers]
    results = made_up(marks, reveals)
    counts = [int(n) for n in re.findall(r'"count">(\d+)', html_of(results)["q1-split"])]
    assert (len(counts), sum(counts)) == (MAX_BARS, 300) and "✓ 12 ms 100" in slides(results)["q1-answer"]


def test_the_questions_with_the_most_students_wrong_come_first():
    marks = [mark(f"n{n}", said="1", right=False) for n in range(MAX_QUESTIONS + 3) for _ in range(n)]
    text = slides(made_up(marks))
    assert [text[f"q{n}"] for n in range(1, MAX_QUESTIONS + 1)] == [f"n{n}?" for n in range(12, 2, -1)]
    assert "has 2 more" in text["end"]


def test_a_class_with_nothing_to_debrief():
    assert slides(made_up([mark(said="1", right=True)])) == {"start": "&lt;Week&gt; 1 Every prediction held."}
    assert "no predictions to compare" in slides(made_up([mark(said="1")]))["start"]


def test_keys_clicks_and_a_reload(opened):
    page = opened("nowhere")

    def shown():
        return page.locator(".slide:visible").get_attribute("id")

    def after(*keys):
        return [page.keyboard.press(key) or shown() for key in keys]

    assert after("ArrowLeft", "ArrowRight", "Space", "PageDown") == ["start", "q1", "q1-split", "q1-evidence"]
    page.get_by_text("Details").click()
    assert page.get_by_text("Inside").is_visible() and page.locator("#more").is_visible()
    while page.locator("#more").is_visible():
        assert after("PageDown") == ["q1-evidence"]
    assert page.get_by_role("cell", name="29").bounding_box()["y"] < 680
    assert after("PageDown", "ArrowDown", "PageUp") == ["q1-answer", "q1-why", "q1-answer"]
    page.reload()
    assert shown() == "q1-answer"
    assert after("End", "Space", "Shift+Space", "Home") == ["end", "end", "q5-why", "start"]
    page.mouse.click(600, 600)
    assert shown() == "q1"
    for _ in range(3):
        page.keyboard.down("ArrowRight")  # The key is held down.
    assert shown() == "q1-split"
    page.get_by_role("button", name="Back").click()
    assert shown() == "q1"


@pytest.mark.slow
def test_the_type_is_large_and_only_long_evidence_scrolls(opened):
    page = opened()
    measure = """() => [...document.querySelectorAll(".slide")].map((slide) => {
        history.replaceState(null, "", `#${slide.id}`);
        dispatchEvent(new Event("hashchange"));
        const box = slide.querySelector(".content");
        const scrolls = box.scrollHeight > box.clientHeight + 2 || box.scrollWidth > box.clientWidth;
        return [slide.id, parseFloat(getComputedStyle(box).fontSize), scrolls];
    })"""
    for width, height, least in [(1280, 720, 22), (1920, 1080, 33), (1024, 768, 20)]:
        page.set_viewport_size({"width": width, "height": height})
        measured = page.evaluate(measure)
        assert min(size for _, size, _ in measured) >= least
        assert [name for name, _, scrolls in measured if scrolls] == ["q1-evidence"]
    assert page.get_by_alt_text("A plot").evaluate("image => image.naturalWidth") == 1
    assert opened("q3-evidence").get_by_text("POST").bounding_box()["height"] >= 22


def test_on_paper_and_with_no_script_every_slide_is_there(opened, results):
    names, page = list(html_of(results)), opened("q1")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) == len(names) + 1
    page = opened(java_script_enabled=False)
    assert page.locator(".slide:visible").count() == len(names)
    assert page.locator("#q1-split").bounding_box()["y"] == 2 * 720


@pytest.mark.slow
def test_accessibility_in_both_themes(opened):
    page = opened("q1-answer")
    assert violations(page) == []
    page.evaluate("document.documentElement.classList.remove('presenting')")  # This shows every slide.
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert violations(page) == []
