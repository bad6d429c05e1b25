"""Each fault can be seen and repaired, and a repair is good for one learner only."""

import importlib
import re
from difflib import SequenceMatcher
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.course.catalog import find
from labkit.course.editions import learner_edition, solution
from labkit.course.exercises import judge
from labkit.labs import capstone
from labkit.labs.capstone import callers, faults, upstreams, workbench
from labkit.labs.capstone.desk import Desk
from labkit.labs.capstone.identity import same_person
from labkit.labs.capstone.shift import play
from labkit.labs.capstone.team import Team
from labkit.wire.client import client_for
from stack.launcher import Stack

JANE = "Jane Doe"
TEAM = Team.of(JANE)
CATALOGUE = faults.catalogue(TEAM)
CLASS = [f"student-{number}" for number in range(300)]
(EXERCISE,) = capstone.LAB.exercises
# Where a learner sees each fault, and what they read there.
SYMPTOMS = {
    "bucket-too-deep": (callers.a_burst, f"{TEAM.per_minute + 2} were answered"),
    "slow-refill": (callers.a_burst, "0 were answered"),
    "one-shared-identity": (callers.an_approval, "approved by agentops-lab"),
    "identity-ignored": (callers.an_approval, "no authenticated principal"),
    "writes-left-off": (callers.an_approval, "writes are disabled"),
    "version-header-barred": (callers.pages, "lacks a2a-version"),
    "stream-buffered": (callers.a_stream, "all at once"),
    "answer-not-streamed": (callers.a_stream, "0 provisional pieces"),
    "tools-at-the-wrong-path": (callers.a_question, "could not get its list of tools"),
    "withheld-tool-offered": (upstreams.tools, "The tool ran"),
    "needed-tool-misspelt": (upstreams.tools, "list_incidents"),
    "card-not-rewritten": (callers.discovery, "Its first interface is http://"),
    "every-subdomain": (callers.pages, "The response allows"),
    "origin-has-the-old-scheme": (callers.pages, "The preflight failed"),
    "caller-picks-the-model": (upstreams.the_model, "from costly-"),
    "retries-stacked": (upstreams.outages, "Calls to the model: 9"),
    "no-retries": (upstreams.outages, "Task failed"),
    "no-tls": (callers.discovery, "It speaks http"),
    "any-audience": (callers.strangers, "HTTP 200"),
    "any-team": (callers.strangers, "HTTP 200"),
    "tools-without-a-token": (upstreams.tools, "HTTP 200"),
    "model-without-a-key": (upstreams.the_model, "HTTP 200"),
    "guard-minds-case": (upstreams.guards, "It reached the model"),
    "streams-unguarded": (upstreams.guards, "with the address"),
    "refusals-not-logged": (callers.the_log, "Statuses in the log: [200]"),
    "loop-barely-bounded": (upstreams.a_runaway, f"Calls to the model: {TEAM.model_calls * 2 + 1}"),
    "caller-names-itself": (callers.a_question, "Task completed"),
    "side-route": (callers.other_paths, "HTTP 200"),
}


def repaired(name):
    return faults.deployment(name, [])


@pytest.fixture(scope="module")
def desk():
    with Stack(**capstone.LAB.stack) as stack, client_for(stack) as http:
        yield Desk(stack, http, TEAM)


def failures(desk, deployment, *scenes):
    workbench.deploy(desk.stack, deployment)
    return [seen.got for seen in play(desk, *scenes) if not seen.ok]


@pytest.mark.parametrize("fault", CATALOGUE, ids=lambda fault: fault.id)
def test_each_fault_shows_in_the_traffic(desk, fault):
    scene, words = SYMPTOMS[fault.id]
    assert any(words in got for got in failures(desk, faults.deployment(JANE, [fault]), [scene]))


@pytest.mark.parametrize("fault", CATALOGUE, ids=lambda fault: fault.id)
def test_each_fault_is_undone_by_one_small_edit(fault):
    """The edit gives the sound deployment, which the next test runs."""

    def lines(deployment):
        return workbench.as_source(deployment).splitlines()

    edits = SequenceMatcher(
        None, lines(faults.deployment(JANE, [fault])), lines(repaired(JANE)), autojunk=False
    )
    ((_, start, end, _, _),) = [edit for edit in edits.get_opcodes() if edit[0] != "equal"]
    assert end - start <= 7


def test_the_sound_deployment_fails_nothing(desk):
    assert failures(desk, repaired(JANE)) == []


def test_the_catalogue_spans_the_course_and_a_class_meets_all_of_it():
    drawn = [faults.drawn_for(name) for name in CLASS]
    assert len(CATALOGUE) >= 15 and len({fault.lab for fault in CATALOGUE}) >= 10
    assert {fault.id for some in drawn for fault in some} == {fault.id for fault in CATALOGUE}
    assert {len({fault.slot for fault in some}) for some in drawn} == {5}
    assert len({Team.of(name).name for name in CLASS}) == len(CLASS)


def test_a_name_always_draws_the_same_deployment():
    """Learners work for days, and are graded by another installation."""
    assert capstone.inherit(" DOE,  Jané ") | {"id": JANE} == capstone.inherit(JANE)
    assert Team.of("student-1") == Team("tern-7884069", 16, 5, "search_service_logs")
    assert solution(find("9.4")).exercises[EXERCISE.id] == workbench.as_source(repaired("student-1"))


@pytest.mark.parametrize(
    ("typed", "on_roster", "same"),
    [
        ("Jane Doe", "doejane", True),
        ("jane.doe@school.example", "Doe, Jane", True),
        ("Jane Q. Doe", "jane_doe", True),
        ("Jane Doe", "Jane Quinn Doe", True),
        ("Zoë O'Neil-Søren", "oneilsorenzoe", True),
        ("山田 花子", "山田花子", True),
        ("Student 12", "student12", True),
        ("4821", "4821", True),
        ("4821", "1284", False),
        ("student-12", "student-21", False),
        ("group 1 2", "group 2 1", False),
        ("Amy Lee", "May Lee", False),
        ("Jane", "Jane Doe", False),
        ("Jane A Doe", "Jane B Doe", False),
    ],
)
def test_names_match_however_they_are_spelt(typed, on_roster, same):
    assert same_person(typed, on_roster) == same


@given(st.text(min_size=1, max_size=30).map(lambda text: f"a{text}"))
def test_any_name_survives_being_written_into_the_cell(name):
    inherited, cell = capstone.inherit(name), {}
    exec(workbench.as_source(inherited), cell)
    assert cell[EXERCISE.id] == inherited | {"config": f"\n{inherited['config']}"}
    assert same_person(name, name)


@pytest.mark.parametrize(("own_work", "rewritten"), [("", True), ("\n# My notes", False), ("\nx = 1", False)])
def test_only_a_starter_with_no_work_in_it_is_rewritten(monkeypatch, own_work, rewritten):
    (starter,) = [cell.source for cell in learner_edition(find("9.4")).cells if 'inherit("")' in cell.source]
    shell = Mock(get_parent=lambda: {"content": {"code": starter.replace('""', repr(JANE)) + own_work}})
    monkeypatch.setattr(importlib.import_module("IPython.core.getipython"), "get_ipython", lambda: shell)
    capstone.inherit(JANE)
    assert shell.set_next_input.called == rewritten


def test_a_learner_who_types_their_name_passes_on_a_canvas_roster():
    assert judge(EXERCISE, repaired(JANE), "4821", ["doejane"]).passed


def test_a_classmates_answer_fails_and_is_flagged():
    (step,) = judge(EXERCISE, repaired(JANE), "student-2").steps
    assert not step.ok
    assert re.match("Id mismatch.*'Jane Doe'.*'student-2'.*It does repair", step.doubt)


def test_changing_the_id_of_a_classmates_answer_is_not_enough():
    copied = repaired(JANE) | {"id": "student-2"}
    assert "InvalidAudience" in judge(EXERCISE, copied, "student-2").steps[-1].got


def test_nor_is_a_config_that_admits_every_team(desk):
    wide = repaired(JANE)
    wide["config"] = (
        wide["config"]
        .replace(f"audiences: [{TEAM.audience}]", "")
        .replace("jwt.sub in", "true || jwt.sub in")
    )
    assert failures(desk, wide, [callers.a_question]) == []
    assert failures(desk, wide, [callers.strangers]) == ["HTTP 200"] * 4


def test_the_rosters_id_decides():
    assert judge(EXERCISE, repaired("4821") | {"id": "nickname"}, "4821").passed


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"id": " "}, "Type your name"),
        ({"settings": {"AGENT_MODEL_URL": "http://127.0.0.1:1"}}, "no setting of yours"),
        ({"settings": []}, '"settings" a dict'),
        ({"extra": 1}, "with the keys"),
    ],
)
def test_an_answer_of_the_wrong_shape_is_explained(change, words):
    assert words in judge(EXERCISE, repaired(JANE) | change).steps[-1].got
