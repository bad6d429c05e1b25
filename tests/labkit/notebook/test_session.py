"""The parts of the `lab` object that no lab's own cells use."""

import os
import signal

import pytest
from jupyter_client.manager import run_kernel

from labkit.course.catalog import find
from labkit.course.editions import check_call
from tests.browser import until
from tests.course.sections import opened


@pytest.fixture
def lab(tmp_path, monkeypatch):
    with opened(
        ['import labkit\nlab = labkit.start("0.2", {"unadvertised_limit": 60})'], tmp_path, monkeypatch
    ) as run:
        yield run([])["lab"]


@pytest.fixture
def shown(monkeypatch):
    texts = []
    monkeypatch.setattr(
        "labkit.notebook.outputs.display", lambda bundle, raw: texts.append(bundle["text/plain"])
    )
    return texts


def test_hints_come_one_at_a_time_and_the_last_stays(lab, shown):
    for _ in range(4):
        lab.hint("desk_limit")
    assert [text.splitlines()[0] for text in shown] == [f"Hint {number} of 3" for number in (1, 2, 3, 3)]
    assert shown[0].endswith(find("0.2").lab.exercises[0].hints[0].replace("**", ""))


def test_a_service_that_died_is_reported_once(lab, shown):
    os.kill(lab.stack.pids["tools"], signal.SIGKILL)
    until(lambda: "tools" not in lab.stack.pids)
    for _ in range(2):
        lab.http.get(lab.urls.web)
    (text,) = shown
    assert "A service died" in text and "The tools" in text


def test_a_misspelt_listener_lists_the_real_ones(lab):
    assert lab.urls.agent in repr(lab.urls)
    with pytest.raises(AttributeError, match=r"There are: .*gateway_a2a"):
        _ = lab.urls.gateway


def test_evidence_that_a_question_cannot_read_is_shown_as_it_is(lab, shown):
    lab.reveal("unadvertised_limit", {"only": lab.http.get(f"{lab.urls.agent}/healthz")})
    (text,) = shown
    assert text.startswith("A different outcome") and "← 200 OK" in text


def test_after_stop_an_answer_is_not_checked_again(tmp_path):
    stopped = "def governed_address(card, gateway):\n    calls.append(1)\n    raise KeyboardInterrupt\n"
    cells = [
        ('import labkit\nlab = labkit.start("5.3")\ncalls = []', "ok"),
        (stopped + check_call("governed_address"), "error"),
        ("assert calls == [1]", "ok"),
        (stopped.replace("raise KeyboardInterrupt", "return None"), "ok"),
        ("assert len(calls) > 1", "ok"),  # A value that its cell did not check is checked afterwards.
    ]
    with run_kernel(cwd=str(tmp_path), startup_timeout=300) as client:
        for source, status in cells:
            reply = client.execute(source, stop_on_error=False, reply=True, timeout=300)
            assert reply["content"]["status"] == status, source
