import pytest

from labkit.course.editions import solved_edition
from labkit.grading.intake.notebooks import Cell, code_cells
from labkit.grading.marking.plan import Handout, plan
from tests.labs import LABS

OPENING = "lab = start()"
BODY = [
    "import json",
    "reply = http.get(url)",
    "cards = [1]",
    "cards.append(2)",
    "more = cards + [3]",
]
HANDOUT = Handout(frozenset([OPENING, *BODY]), [OPENING], {})


def also_run(answer):
    cells = [Cell(number, source) for number, source in enumerate([OPENING, *BODY, answer], 1)]
    planned = [cell.source for cell in plan(HANDOUT, cells)]
    assert (planned[0], planned[-1]) == (OPENING, answer)
    return planned[1:-1]


@pytest.mark.parametrize(
    ("answer", "needed"),
    [
        ("x = 1\nlab.check('x', x)", []),
        ("def f(http, reply):\n    return http.get(reply)", []),
        ("import json\ndef f():\n    return json.dumps(1)", []),
        ("def f():\n    return json.dumps(1)", BODY[:1]),
        ("reply = 1\nx = reply", []),
        ("x = cards", BODY[2:]),
        ("x = [n for n in more]", BODY[2:]),
        ("cards += [4]", BODY[2:]),
        ("if False:\n    cards = []\nx = cards", BODY[2:]),
        ("for cards in []:\n    pass\nx = cards", BODY[2:]),
        ("class A:\n    size = len(cards)", BODY[2:]),
        ("x = reply", BODY),
        ("x = stack.config", BODY),
        ("x = lab.query('SELECT 1')", BODY),
        ("x = globals()['reply']", BODY),
        ("x = open('written earlier').read()", BODY),
        ("%time x = 1", BODY),
    ],
)
def test_a_handout_cell_runs_when_an_answer_could_tell(answer, needed):
    assert also_run(answer) == needed


def test_nothing_runs_when_nothing_changed():
    assert plan(HANDOUT, [Cell(n, source) for n, source in enumerate([OPENING, *BODY])]) == []


@pytest.mark.parametrize("entry", LABS, ids=lambda entry: entry.id)
def test_no_reveal_runs_for_a_solved_lab(entry):
    planned = plan(Handout.of(entry), code_cells(solved_edition(entry)))
    assert [cell.source for cell in planned if "lab.reveal(" in cell.source] == []
