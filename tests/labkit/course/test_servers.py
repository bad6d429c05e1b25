"""A learner's server: served from a cell, and judged on the wire in the notebook and in the sandbox alike."""

import threading
from contextlib import closing

import httpx
import pytest

from labkit.authoring.draft import verdict_on
from labkit.course import exercises
from labkit.course.catalog import module_from
from labkit.grading.labs import gradable_labs
from labkit.notebook.lab_stack import LabStack
from stack.launcher import StackError
from tests.labkit.grading.classroom import bare_notebook, grade, write
from tests.labkit.grading.conftest import sandbox  # noqa: F401

CONFIG = '{"gateways": {"default": {"port": 3001}}, "routes": [{"backends": [{"host": "localhost:9999"}]}]}'
MODULE = f"""
from labkit.course import Exercise, Lab

def check(serve, trial):
    word = trial.word()
    server = serve(word)
    stack, http = trial.start(["gateway"], config={CONFIG!r}, external={{9999: server.port}})
    trial.probe("greets")
    reply = http.get(stack.urls["gateway_a2a"])
    trial.expect(reply.text == f"{{word}} {{server.url}}", "GET /", reply, "The word and the address")

GREETER = Exercise(id="greeter", title="a greeter", takes="server", check=check, hints=[])
LAB = Lab(id="10.3b", title="", minutes=1, questions=[], exercises=[GREETER], stack={{"services": ["web"]}})
"""
RIGHT = """
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route

def greeter(url, word="hello"):
    async def greet(request):
        return PlainTextResponse(f"{word} {url}")
    return Starlette(routes=[Route("/", greet)])
"""
REPLY = 'return PlainTextResponse(f"{word} {url}")'
LOGGED_TWICE = """import logging
        try:
            {}["staus"]
        except KeyError as error:
            logging.exception("It failed")
            logging.error("Request Error: %s", error)
        return PlainTextResponse("")"""
WRONG = {
    RIGHT.replace("{word}", "hello"): "HTTP 200 hello",
    RIGHT.replace("{word}", "{wrod}"): "Your server raised NameError: name 'wrod' is not defined",
    RIGHT.replace(REPLY, LOGGED_TWICE): "Your server raised KeyError: 'staus'",
    RIGHT.replace("return Starlette", "Starlette"): "must return an ASGI app, and it returned nothing",
    RIGHT.replace("routes=", "lifespan=lambda app: 1 / 0, routes="): "did not start: ZeroDivisionError",
}
GREETER = module_from(MODULE, "greeter.py").GREETER


def defined(source):
    exec(source, names := {})
    return names["greeter"]


@pytest.mark.parametrize(("source", "feedback"), [(RIGHT, None), *WRONG.items()])
def test_it_is_judged_on_the_wire_and_then_stopped(source, feedback):
    before = set(threading.enumerate())
    verdict = verdict_on(GREETER, source)
    assert feedback in verdict.failure.got if feedback else verdict.passed
    assert not [thread for thread in set(threading.enumerate()) - before if "_run" in thread.name]


def test_a_server_that_never_answers_is_stopped(monkeypatch):
    monkeypatch.setattr(exercises, "SERVER_TIMEOUT_S", 0.2)
    monkeypatch.setattr("labkit.course.hosting._STOP_TIMEOUT_S", 0.2)
    before = set(threading.enumerate())
    verdict = verdict_on(GREETER, RIGHT.replace(REPLY, "while True: pass"))
    assert ("No answer within" in verdict.failure.got, "timed out" in verdict.doubt) == (True, True)
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()


def test_the_sandbox_gives_the_same_verdicts(sandbox, tmp_path):  # noqa: F811
    opening = ["answers = {}", 'import labkit\nlab = labkit.start("10.3b", answers)']
    ending = '\nserver = lab.serve(greeter)\nlab.check("greeter", greeter)'
    own = {"10.3b_greeter.py": MODULE, "10.3b_greeter.ipynb": bare_notebook(*opening)}
    sources = [RIGHT, *WRONG, RIGHT.replace(REPLY, "import os; os._exit(0)")]
    files = {f"s{n}/lab.ipynb": bare_notebook(*opening, source + ending) for n, source in enumerate(sources)}
    # Its server has to be running for the second cell to succeed.
    files["uses/lab.ipynb"] = bare_notebook(
        *opening, RIGHT.replace("greeter", "other") + "server = lab.serve(other)",
        'import httpx\nassert "hello" in httpx.get(server.url).text\ngreeter = other',
    )  # fmt: skip
    labs = gradable_labs(write(tmp_path / "labs", own))
    right, *wrong, dies, uses = grade(write(tmp_path / "class", files), labs, sandbox, tmp_path / "out").rows
    assert [row.score for row in (right, *wrong, dies, uses)] == [3, 0, 0, 0, 0, 0, 0, 3]
    for row, feedback in zip(wrong, WRONG.values(), strict=True):
        assert feedback in row.exercises[0].failure.got


def test_serving_again_replaces_the_server_and_its_errors_are_shown():
    shown = []
    with closing(
        LabStack({"services": ["gateway"], "config": CONFIG, "free_ports": True}, shown.append)
    ) as lab:
        first = lab.serve(defined(RIGHT), "first")
        assert lab.http.get(lab.urls.gateway_a2a).text == f"first {first.url}"
        assert lab.http.get(first.url).headers["connection"] == "close"
        lab.serve(defined(RIGHT), "second")
        lab.stack.reset()
        assert lab.http.get(lab.urls.gateway_a2a).text == f"second {first.url}"
        broken = lab.serve(defined(RIGHT.replace("{word}", "{wrod}")))
        assert lab.http.get(lab.urls.gateway_a2a).status_code == 500
        broken_again = lab.http.get(lab.urls.gateway_a2a)
        assert (broken_again.status_code, len(broken.errors)) == (500, 1)
        lab._servers.after_cell("")
        assert (
            "in greet" in shown[0].text and "NameError" in shown[0].text and "starlette" not in shown[0].text
        )
        with pytest.raises(StackError, match="Port 3001 is the gateway's"):
            lab.serve(defined(RIGHT), port=3001)
    with pytest.raises(httpx.ConnectError):
        httpx.get(first.url, trust_env=False)
