"""Each fault can be row and repaired, and a repair is good for one learner only."""

import hashlib
import importlib
from difflib import SequenceMatcher
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.course.catalog import find
from labkit.course.editions import learner_edition, solution
from labkit.course.exercises import judge
from labkit.labs import capstone
from labkit.labs.capstone import access, audit, callers, faults, upstreams, workbench
from labkit.labs.capstone.client import DeploymentClient
from labkit.labs.capstone.exercise import PUBLIC_ID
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
    "bucket-too-deep": (access.burst, "Answered: 1"),
    "slow-refill": (access.burst, "Answered: 0"),
    "one-shared-identity": (callers.approval, "approved by agentops-lab"),
    "identity-ignored": (callers.approval, "no authenticated principal"),
    "writes-left-off": (callers.approval, "writes are disabled"),
    "version-header-barred": (access.pages, "lacks a2a-version"),
    "stream-buffered": (callers.stream, "all at once"),
    "answer-not-streamed": (callers.stream, "0 provisional pieces"),
    "tools-at-the-wrong-path": (callers.question, "could not get its list of tools"),
    "withheld-tool-offered": (upstreams.tools, "The tool ran"),
    "needed-tool-misspelt": (upstreams.tools, "list_incidents"),
    "card-not-rewritten": (callers.discovery, "Its first interface is http://"),
    "every-subdomain": (access.pages, "The response allows"),
    "origin-has-the-old-scheme": (access.pages, "The preflight failed"),
    "caller-picks-the-model": (upstreams.model_access, "from costly-"),
    "retries-stacked": (upstreams.outages, "Calls to the model: 9"),
    "no-retries": (upstreams.outages, "failed: "),
    "no-tls": (callers.discovery, "It speaks http"),
    "any-audience": (access.other_callers, "HTTP 200"),
    "any-team": (access.other_callers, "HTTP 200"),
    "tools-without-a-token": (upstreams.tools, "HTTP 200"),
    "model-without-a-key": (upstreams.model_access, "HTTP 200"),
    "guard-minds-case": (upstreams.guards, "It reached the model"),
    "streams-unguarded": (upstreams.guards, "with the address"),
    "refusals-not-logged": (audit.access_log, "lack a line: [400, 401, 403"),
    "loop-barely-bounded": (upstreams.runaway, f"Calls to the model: {TEAM.model_calls * 2 + 1}"),
    "caller-names-itself": (callers.question, "completed: "),
    "side-route": (access.other_paths, "HTTP 200"),
}


def repaired(name):
    return faults.deployment(name, [])


@pytest.fixture(scope="module")
def running():
    with Stack(**capstone.LAB.stack) as stack, client_for(stack) as http:
        yield stack, http


def failures(running, deployment, *scenarios):
    stack, http = running
    workbench.deploy(stack, deployment)
    return [row.got for row in play(DeploymentClient(stack, http, JANE), *scenarios) if not row.ok]


@pytest.mark.parametrize("fault", CATALOGUE, ids=lambda fault: fault.id)
@pytest.mark.slow
def test_each_fault_shows_in_the_traffic(running, fault):
    scenario, words = SYMPTOMS[fault.id]
    assert any(words in got for got in failures(running, faults.deployment(JANE, [fault]), [scenario]))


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


def test_the_sound_deployment_fails_nothing(running):
    assert failures(running, repaired(JANE)) == []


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
    assert [fault.id for fault in faults.drawn_for(JANE)] == [
        "needed-tool-misspelt",
        "every-subdomain",
        "caller-names-itself",
        "any-audience",
        "version-header-barred",
    ]
    draws = str([[fault.id for fault in faults.drawn_for(name)] for name in CLASS])
    assert hashlib.sha256(draws.encode()).hexdigest()[:12] == "34e0f95744b3"
    assert solution(find("9.4")).exercises[EXERCISE.id] == workbench.as_source(repaired(PUBLIC_ID))


@given(st.text(min_size=1, max_size=30).map(lambda text: f"a{text}"))
def test_any_name_survives_being_written_into_the_cell(name):
    inherited, cell = capstone.inherit(name), {}
    exec(workbench.as_source(inherited), cell)
    assert cell[EXERCISE.id] == inherited | {"config": f"\n{inherited['config']}"}


def run_the_starter(monkeypatch, edit):
    """The cell's new text, if it is rewritten."""
    (starter,) = [cell.source for cell in learner_edition(find("9.4")).cells if 'inherit("")' in cell.source]
    shell = Mock(get_parent=lambda: {"content": {"code": edit(starter.replace('""', '"Jané"'))}})
    monkeypatch.setattr(importlib.import_module("IPython.core.getipython"), "get_ipython", lambda: shell)
    capstone.inherit("Jané")
    return shell.set_next_input.call_args and shell.set_next_input.call_args.args[0]


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("", "", "lab.check"),
        ('é")', 'é")  # my name', "# my name"),
        ("from", "# My notes\nfrom", "# My notes"),
        ('("Jané")', '(\n    name="Jané",\n)\nmine = 1', "mine = 1"),
        ("\n", "\r\n", "lab.check"),
    ],
)
def test_the_starter_becomes_the_deployment_and_keeps_the_learners_own_lines(monkeypatch, old, new, kept):
    cell = run_the_starter(monkeypatch, lambda starter: starter.replace(old, new))
    assert kept in cell and "inherit" not in cell
    lab, inherited = Mock(), capstone.inherit("Jané")
    exec(cell, {"lab": lab})
    lab.check.assert_called_once_with(EXERCISE.id, inherited | {"config": f"\n{inherited['config']}"})


@pytest.mark.parametrize(
    ("edit", "is_told"),
    [
        (lambda starter: f"%%time\n{starter}", True),
        (lambda starter: f"{starter}\nother = inherit('Bob')", True),
        (lambda _: "original = inherit('Jané')", False),
    ],
)
def test_a_cell_that_is_not_rewritten_says_so_if_it_is_the_exercises(monkeypatch, capsys, edit, is_told):
    assert run_the_starter(monkeypatch, edit) is None
    assert ("could not be rewritten" in capsys.readouterr().out) == is_told


def test_a_wrong_listener_port_is_named_by_the_shift_and_by_the_check():
    deployment = repaired(JANE)
    with Stack(profile="secured") as stack, client_for(stack) as http:
        for port in (3001, 3000, 4000):
            moved = deployment | {"config": deployment["config"].replace(f"port: {port}", "port: 3456")}
            cause = f"does not listen on port {port}"
            assert cause in capstone.run_a_shift(Mock(stack=stack, http=http), moved).text
    assert cause in judge(EXERCISE, moved, None).steps[-1].got


@pytest.mark.parametrize("student", ["smithmaryann", "4821", None])
def test_a_deployment_is_judged_by_its_own_id_whatever_the_roster_says(student):
    verdict = judge(EXERCISE, repaired("Mary Smith"), student)
    assert (verdict.passed, verdict.doubt, verdict.identity) == (True, "", "mary smith")


def test_two_spellings_of_an_id_are_one_identity_even_when_the_answer_fails():
    answers = [repaired(name) | {"settings": {"UNKNOWN": 1}} for name in (JANE, "DOE, Jané")]
    assert [judge(EXERCISE, answer).identity for answer in answers] == ["doe jane"] * 2


@pytest.mark.parametrize(
    ("student", "change", "passed", "flagged"),
    [("4821", {}, True, True), ("4821", {"settings": {}}, False, True), (None, {}, True, False)],
)
def test_the_public_id_is_flagged_in_a_class_and_keeps_its_verdict(student, change, passed, flagged):
    verdict = judge(EXERCISE, repaired("Student 1") | change, student)
    assert (verdict.passed, "public solution" in verdict.doubt) == (passed, flagged)


def test_changing_the_id_of_a_classmates_answer_is_not_enough():
    copied = repaired(JANE) | {"id": "student-2"}
    assert "InvalidAudience" in judge(EXERCISE, copied, "student-2").steps[-1].got


def test_nor_is_a_config_that_admits_every_team(running):
    wide = repaired(JANE)
    wide["config"] = (
        wide["config"]
        .replace(f"audiences: [{TEAM.audience}]", "")
        .replace("jwt.sub in", "true || jwt.sub in")
    )
    assert failures(running, wide, [callers.question]) == []
    assert failures(running, wide, [access.other_callers]) == ["HTTP 200"] * 2


@pytest.mark.parametrize(
    ("answer", "probe", "words"),
    [
        (repaired(JANE) | {"id": " "}, "id-given", "Type your name"),
        (repaired(JANE) | {"id": None}, "id-given", "Type your name"),
        (repaired(JANE) | {"settings": {"AGENT_MODEL_URL": ""}}, "known-settings", "no setting of yours"),
        (repaired(JANE) | {"settings": {"AGENT_MAX_RETRIES": [1]}}, "config-accepted", "AGENT_MAX_RETRIES"),
        (repaired(JANE) | {"settings": []}, "deployment-shape", '"settings" a dict'),
        (repaired(JANE) | {"extra": 1}, "deployment-shape", "with the keys"),
        (repaired(JANE) | {"config": ""}, "config-accepted", "config is empty"),
        (None, "deployment-shape", "with the keys"),
    ],
)
def test_an_answer_of_the_wrong_shape_fails_and_is_explained(answer, probe, words):
    verdict = judge(EXERCISE, answer)
    assert (verdict.fault, verdict.failure.probe) == ("", probe)
    assert words in verdict.failure.got
