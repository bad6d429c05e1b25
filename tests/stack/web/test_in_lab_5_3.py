from contextlib import nullcontext
from unittest.mock import Mock

from labkit.course.catalog import find
from labkit.course.editions import learner_edition
from labkit.wire import a2a
from labkit.wire.client import client_for
from stack.launcher import Stack


def test_no_cell_below_the_embedded_client_leaves_the_agent_unable_to_answer(monkeypatch):
    cells = [cell.source for cell in learner_edition(find("5.3")).cells if cell.cell_type == "code"]
    (embedding,) = [place for place, cell in enumerate(cells) if "views.web_client(" in cell]
    meddling = [
        cell
        for cell in cells[embedding:]
        if 'stack.restart("agent"' in cell or "three_tasks(" in cell or "slow_task(" in cell
    ]
    assert meddling
    with Stack() as stack, client_for(stack) as http:
        lab = Mock(stack=stack, http=http, urls=Mock(**stack.urls), recording=nullcontext)
        monkeypatch.setattr("labkit.start", lambda *_: lab)
        names = {"answers": {}}
        exec(cells[1], names)
        for cell in meddling:
            exec(cell, names)
            reply = http.post(stack.urls["gateway_a2a"], json=a2a.send(names["QUESTION"]))
            assert a2a.state(a2a.task(reply)) == "completed", cell
