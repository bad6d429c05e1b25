"""Updates and resets of a small lab, judged by running its cells before and after."""

import copy
from contextlib import suppress
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labkit.errors import LabError
from labkit.workspace.cells import fingerprints
from labkit.workspace.merge import merge
from labkit.workspace.reset import with_starter

RIGHT = {"limit": 6, "double": 4, "policy": 7}
ANSWERS = {
    "limit": ["limit = 6", "limit = reply + 1", "limit = 5\nlimit += 1", "limit = 1"],
    "double": [
        "def double(n):\n    return 2 * n",
        "import operator\ndef double(n):\n    return operator.mul(n, FACTOR)",
        "def double(n):\n    reply = n + n\n    return reply",
    ],
    "policy": ["rules = [3, 4]\npolicy = sum(rules)", "policy = limit + 1", "policy = operator.add(3, 4)"],
}


def check(name):
    return f'lab.check("{name}", {name})'


def cells(sources):
    return [
        {"id": name, "cell_type": "markdown" if name.startswith("text") else "code", "source": source}
        for name, source in sources.items()
    ]


FIRST = {
    "opening": "FACTOR = 2",
    "text-1": "A question.",
    "request": "reply = 5",
    "reveal": "lab.reveal(reply)",
    "check-limit": f"limit = 0\n{check('limit')}",
    "text-2": "Another exercise.",
    "check-double": f"import operator\ndef double(n):\n    return 0\n{check('double')}",
    "check-policy": f"rules = []\npolicy = sum(rules)\n{check('policy')}",
}
CHANGES = [
    {"opening": "FACTOR = 3"},
    {"text-1": "A better question."},
    {"request": "first_reply = 5", "reveal": "lab.reveal(first_reply)"},
    {"check-limit": f"limit = -1\n{check('limit')}"},
    {"check-double": f"def double(n):\n    return None\n{check('double')}"},
    {"check-policy": f"rules = [0]\npolicy = sum(rules)\n{check('policy')}"},
    {"later": "rules = FACTOR = None"},
]
BASE = fingerprints(cells(FIRST))


def run(notebook):
    """The exercises that earn their points, and whether a reveal raised."""
    earned, broken = set(), False

    def judge(name, answer):
        with suppress(Exception):
            if (answer(2) if name == "double" else answer) == RIGHT[name]:
                earned.add(name)

    variables = {"lab": SimpleNamespace(check=judge, reveal=lambda evidence: None)}
    for cell in notebook:
        if cell["cell_type"] == "code":
            try:
                exec(cell["source"], variables)
            except Exception:
                broken |= "lab.reveal" in cell["source"]
    for name in RIGHT:
        judge(name, variables.get(name))
    return earned, broken


def sources(notebook):
    return [cell["source"] for cell in notebook]


@st.composite
def worked_in(draw):
    answers = {
        f"check-{name}": f"{draw(st.sampled_from(options))}\n{check(name)}"
        for name, options in ANSWERS.items()
        if draw(st.booleans())
    }
    notebook = cells(FIRST | answers)
    edits = ["split", "move", "copy", "delete", "raw", "uncheck", "join", "note", "renumber"]
    for number, edit in enumerate(draw(st.lists(st.sampled_from(edits), max_size=5))):
        index, place = (draw(st.integers(0, len(notebook) - 1)) for _ in range(2))
        cell = notebook[index]
        above, _, last = cell["source"].rpartition("\n")
        if edit == "split" and last.startswith("lab."):
            halves = [cell | {"source": above}, cell | {"source": last}]
            halves[place % 2]["id"] = f"half-{number}"
            notebook[index : index + 1] = halves
        elif edit == "move":
            notebook.insert(place, notebook.pop(index))
        elif edit == "copy":
            notebook.insert(place, cell | draw(st.sampled_from([{}, {"id": f"copy-{number}"}])))
        elif edit == "delete":
            del notebook[index]
        elif edit == "raw":
            cell["cell_type"] = "raw"
        elif edit == "uncheck" and last.startswith("lab.check"):
            cell["source"] = above
        elif edit == "join" and index and cell["cell_type"] == notebook[index - 1]["cell_type"]:
            notebook[index - 1]["source"] += "\n" + notebook.pop(index)["source"]
        elif edit == "note":
            cell["source"] += "\n# A note."
        elif edit == "renumber":
            for count, one in enumerate(notebook):
                one["id"] = str(count)
    return notebook


@st.composite
def editions(draw):
    edition = dict(FIRST)
    for change in draw(st.lists(st.sampled_from(CHANGES), min_size=1)):
        edition |= change
    edition = cells(edition)
    if draw(st.booleans()):  # The first exercise moves to the end.
        edition.append(edition.pop(4))
    return edition


def has_unique_ids(notebook):
    return len({cell["id"] for cell in notebook}) == len(notebook)


@settings(max_examples=500)
@given(worked_in(), editions())
def test_an_update_keeps_the_learners_cells_their_order_and_what_they_earn(theirs, new):
    merged = merge(BASE, copy.deepcopy(theirs), new).cells
    (earned, broken), (earned_after, broken_after) = run(theirs), run(merged)
    assert earned_after == earned
    assert broken or not broken_after or "reply = 5" not in "".join(sources(theirs))
    own = [source for source in sources(theirs) if source not in FIRST.values()]
    assert [source for source in sources(merged) if source in own] == own
    assert has_unique_ids(merged)


@given(editions(), st.booleans())
def test_an_update_makes_every_change_that_no_answer_depends_on(new, renumbered):
    theirs = [*cells(FIRST), {"id": "mine", "cell_type": "code", "source": "print(1)"}]
    theirs = [cell | {"id": str(count)} if renumbered else cell for count, cell in enumerate(theirs)]
    merged = merge(BASE, theirs, new)
    assert [source for source in sources(merged.cells) if source != "print(1)"] == sources(new)
    assert merged.held_back == 0


@settings(max_examples=500)
@given(worked_in(), st.sampled_from(list(RIGHT)))
def test_a_reset_takes_one_answer_and_leaves_what_the_others_earn(theirs, name):
    try:
        after = with_starter(name, copy.deepcopy(theirs), cells(FIRST))
    except LabError:
        assert name == "limit" and "policy = limit + 1" in "".join(sources(theirs))
        return
    earned, earned_after = run(theirs)[0], run(after)[0]
    assert name not in earned_after
    assert earned - {name} <= earned_after  # Another answer gains if the removed one raised above it.
    assert sources(after).count(FIRST[f"check-{name}"]) >= 1
    assert has_unique_ids(after)


def test_an_exercise_stays_below_its_helper():
    theirs = cells(FIRST | {"helper": "six = 6", "check-limit": f"limit = six\n{check('limit')}"})
    theirs.append(theirs.pop(4))
    merged = merge(BASE, theirs, cells(FIRST | CHANGES[1])).cells
    assert [cell["id"] for cell in merged] == [cell["id"] for cell in theirs]
    assert "A better question." in sources(merged)


@pytest.mark.parametrize("answer", ["limit = 6", "%run answers.ipynb", "from answers import *"])
@pytest.mark.parametrize("cell_id", ["check-limit", "another"])
def test_no_starter_comes_back_over_an_answer_without_its_check(answer, cell_id):
    theirs = cells(FIRST)
    del theirs[4]
    theirs.insert(1, {"id": cell_id, "cell_type": "code", "source": answer})
    assert sources(merge(BASE, theirs, cells(FIRST | CHANGES[3])).cells) == sources(theirs)


@pytest.mark.parametrize("edit", [{"request": "reply = 50"}, {"reveal": "lab.reveal(reply)\nprint(reply)"}])
def test_a_request_and_its_reveal_are_updated_together_or_not_at_all(edit):
    merged = merge(BASE, cells(FIRST | edit), cells(FIRST | CHANGES[1] | CHANGES[2]))
    assert (merged.cells, merged.held_back) == (cells(FIRST | CHANGES[1] | edit), 1)


def test_a_deleted_cell_comes_back():
    theirs = [cell for cell in cells(FIRST) if cell["id"] not in ("text-1", "check-limit")]
    assert merge(BASE, theirs, cells(FIRST | CHANGES[2])).cells == cells(FIRST | CHANGES[2])


def test_a_reset_leaves_the_other_answer_in_a_shared_cell():
    other = f"# Mine.\n@staticmethod\ndef double(n):\n    return 2 * n\n%time {check('double')}"
    theirs = cells(FIRST | {"check-limit": f"limit = 6\nassert limit == 6\n{other}\n{check('limit')}"})
    assert sources(with_starter("limit", theirs, cells(FIRST)))[4:6] == [FIRST["check-limit"], other]


def test_a_reset_replaces_an_answer_with_a_syntax_error():
    theirs = cells(FIRST | {"check-double": "import operator\ndef double(n:\n    return"})
    assert with_starter("double", theirs, cells(FIRST)) == cells(FIRST)
