import pytest

from labkit.course.editions import solved_edition
from labkit.grading.intake.notebooks import Cell, code_cells, handout_of
from labkit.grading.marking.plan import plan
from tests.labs import LABS

START = "lab = labkit.start('0.2')"
OPENING = [START, "http = lab.http", "PATH = '/card'"]
BODY = ["import json", "reply = http.get(PATH)", "cards = [1]", "cards.append(2)", "more = cards + [3]"]
EVERYTHING = ["\n".join(OPENING), *BODY]


def also_run(*own):
    cells = [Cell(number, source) for number, source in enumerate([*EVERYTHING, *own], 1)]
    planned = [cell.source for cell in plan(cells, cells[len(EVERYTHING) :], {"x"})]
    assert planned[-1] == own[-1]
    return planned[:-1]


@pytest.mark.parametrize(
    ("answer", "needed"),
    [
        ("x = 1\nlab.check('x', x)", [START]),
        ("x = PATH", [OPENING[2]]),
        ("def x(http, reply):\n    return http.get(reply)", []),
        ("import json\ndef x():\n    return json.dumps(1)", []),
        ("def x():\n    return json.dumps(1)", BODY[:1]),
        ("reply = 1\nx = reply", []),
        ("x = cards", BODY[2:]),
        ("x = [n for n in more]", BODY[2:]),
        ("cards += [4]", BODY[2:]),
        ("if False:\n    cards = []\nx = cards", BODY[2:]),
        ("for cards in []:\n    pass\nx = cards", BODY[2:]),
        ("class A:\n    size = len(cards)", BODY[2:]),
        ("x = reply", EVERYTHING),
        ("x = http.base_url", EVERYTHING),
        ("x = lab.query('SELECT 1')", EVERYTHING),
        ("x = globals()['reply']", EVERYTHING),
        ("x = open('written earlier').read()", EVERYTHING),
        ("json.loads = None", EVERYTHING),
        ("%time x = 1", EVERYTHING),
    ],
)
def test_a_handout_cell_runs_when_an_answer_could_tell(answer, needed):
    assert also_run(answer) == needed


def test_a_changed_request_is_left_out_unless_it_shares_a_variable_with_an_answer():
    request = ["mine = http.get('/other')", "mine.json()"]
    assert also_run(*request, "x = 1") == []
    assert also_run(*request, "x = mine") == EVERYTHING + request


@pytest.mark.parametrize("entry", LABS, ids=lambda entry: entry.id)
def test_no_stack_starts_for_a_solved_lab(entry):
    cells = code_cells(solved_edition(entry))
    changed = [cell for cell in cells if cell.source not in handout_of(entry)]
    planned = plan(cells, changed, {item.id for item in entry.lab.exercises})
    assert [cell.source for cell in planned if "lab.stack" in cell.source] == []
    assert all(any(cell.mentions(item.id) for cell in planned) for item in entry.lab.exercises)
