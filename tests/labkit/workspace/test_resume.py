import pytest

from labkit.notebook.ledger import Prediction, Record
from labkit.notebook.saved import ROLE_MIME
from labkit.workspace.resume import resume_plan

SOURCES = [
    "answers = {}",
    'lab = labkit.start("0.2", answers)',
    'lab.ask("first")',
    "reply = 1",
    'lab.reveal("first", reply)',
    'lab.check("limit", limit)',
    "explained = 2",
    "lab.progress()",
]
FORM, CLOSED, FAILED = (("question:first", True), ("reveal:first", True), ("check:limit", True))
LOCKED = {"predictions": {"first": Prediction.now(1)}}


def cells(ran, roles):
    found = [{"cell_type": "code", "source": source, "execution_count": None} for source in SOURCES]
    for index in ran:
        found[index]["execution_count"] = 1
    for index, (shows, unfinished) in roles.items():
        found[index]["outputs"] = [{"data": {ROLE_MIME: {"shows": shows, "unfinished": unfinished}}}]
    return found


@pytest.mark.parametrize(
    ("ran", "roles", "ledger", "run", "place"),
    [
        pytest.param([], {}, {}, [0, 1], 2, id="not begun"),
        pytest.param(range(3), {2: FORM}, {}, [0, 1, 2], 2, id="at a form"),
        pytest.param(range(5), {2: FORM, 4: CLOSED}, {}, [0, 1, 2, 3, 4], 2, id="at a closed reveal"),
        pytest.param(range(6), {2: FORM, 5: FAILED}, {}, [0, 1, 2, 3, 4, 5], 5, id="at a failed check"),
        pytest.param([0, 1, 7], {7: ("summary", False)}, {}, [0, 1, 7], 2, id="looked at the summary"),
        pytest.param([], {}, LOCKED, [0, 1, 2], 3, id="cleared after a lock"),
        pytest.param([], {}, LOCKED | {"observed": {"first": 1}}, [0, 1, 2, 3, 4], 5, id="after a reveal"),
        pytest.param([], {}, {"passed": ["limit"]}, [0, 1, 2, 3, 4, 5], 6, id="cleared after a pass"),
        pytest.param(range(8), {}, {}, list(range(8)), 7, id="finished"),
    ],
)
def test_resuming_goes_as_far_as_the_learner_came(ran, roles, ledger, run, place):
    plan = resume_plan(cells(ran, roles), Record(lab="0.2", **ledger))
    assert (plan.run, plan.start, plan.place) == (run, 1, place)
