"""The night shift has more faults and a longer brief, and leaves the day shift as it was."""

import hashlib
import json
from itertools import count
from random import Random
from unittest.mock import Mock

import pytest

from labkit.course.exercises import judge
from labkit.labs import capstone
from labkit.labs.capstone import faults, night, workbench
from labkit.labs.capstone.client import DeploymentClient
from labkit.labs.capstone.shift import play, scenarios_of
from labkit.labs.capstone.team import NIGHT, Team
from labkit.wire.client import client_for
from stack.launcher import Stack

pytestmark = pytest.mark.slow

JANE = "Jane Doe"
TEAM = Team.of(JANE, NIGHT)
CATALOGUE = {fault.id: fault for fault in faults.catalogue(TEAM)}
CLASS = [f"student-{number}" for number in range(300)]
(EXERCISE,) = capstone.LAB.exercises
# Where a learner sees each fault, and what they read there.
SYMPTOMS = {
    "whole-server-allowed": (night.second_server, "The tool ran"),
    "reader-has-every-tool": (night.reader, "6 tools"),
    "screener-fails-open": (night.screening, "It reached the model"),
    "pin-left-behind": (night.old_pins, "HTTP 503"),
    "store-of-its-own": (night.standby, "-32001"),
    "alert-reads-nothing": (night.alert, "nothing"),
    "model-unpriced": (night.bill, "It has no cost"),
}
# The table in docs/capstone.md.
HIDES = {
    "tools-at-the-wrong-path": [
        "identity-ignored", "writes-left-off", "answer-not-streamed", "withheld-tool-offered",
        "needed-tool-misspelt", "retries-stacked", "no-retries", "loop-barely-bounded",
        "reader-has-every-tool",
    ],
    "identity-ignored": ["one-shared-identity", "caller-names-itself", "store-of-its-own"],
    "one-shared-identity": ["store-of-its-own"],
    "origin-has-the-old-scheme": ["version-header-barred"],
}  # fmt: skip


@pytest.fixture
def thorough(pytestconfig):
    return pytestconfig.getoption("thorough")


@pytest.fixture(scope="module")
def running():
    with Stack(**capstone.LAB.stack) as stack, client_for(stack) as http:
        yield stack, http


def drawn(name):
    return [fault.id for fault in faults.drawn_for(name, NIGHT)]


def someone_with(*wanted):
    names = (f"student-{number}" for number in count(2))
    return next(name for name in names if set(wanted) <= set(drawn(name)))


def deployment(name, left=(), edits=()):
    kept = [fault for fault in faults.catalogue(Team.of(name, NIGHT)) if fault.id in left]
    made = faults.deployment(name, kept, NIGHT)
    for old, new in dict(edits).items():
        assert old in made["config"]
        made["config"] = made["config"].replace(old, new)
    return made


def failures(running, answer, scenario):
    stack, http = running
    workbench.deploy(stack, answer)
    return [row for row in play(DeploymentClient(stack, http, JANE, shift=NIGHT), [scenario]) if not row.ok]


def assert_earns_its_visible_repairs(name, left):
    hidden = {other for fault in left for other in HIDES.get(fault, [])}
    repairs = len(set(drawn(name)) - set(left) - hidden)
    verdict = judge(EXERCISE, deployment(name, left))
    note = f"The traffic shows {repairs} of your 5 faults repaired."
    assert (verdict.share, verdict.note) == (repairs / 5, note), (name, left, verdict.failure)


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def test_the_day_shifts_starters_and_briefs_stay_as_they_are():
    assert digest([(capstone.inherit(name), Team.of(name).brief().text) for name in CLASS]) == "d88a824f2bfe"


def test_a_name_always_draws_the_same_night():
    draws = [drawn(name) for name in CLASS]
    assert digest(draws) == "776eba0e87bd"
    assert {fault for some in draws for fault in some} == CATALOGUE.keys()
    assert all(len(set(some)) == 5 and len(set(some) & SYMPTOMS.keys()) >= 2 for some in draws)


def test_every_scenario_has_a_row_in_the_brief():
    assert [need for need in scenarios_of(TEAM).values() if need not in TEAM.brief().text] == []


def test_the_shift_is_written_into_the_cell():
    inherited, cell = capstone.inherit(JANE, shift="night"), {}
    exec(workbench.as_source(inherited), cell)
    assert capstone.team_of(cell[EXERCISE.id]) == TEAM


def test_the_sound_deployment_passes_and_the_instructor_sees_its_shift():
    verdict = judge(EXERCISE, deployment(JANE), "4821")
    assert (verdict.failure, verdict.passed, verdict.identity) == (None, True, "doe jane (night shift)")


def test_the_notebook_shows_the_nights_traffic(running):
    stack, http = running
    shown = capstone.run_a_shift(Mock(stack=stack, http=http), capstone.inherit(JANE, "night")).text
    assert "Screening" in shown and "No answer" not in shown


@pytest.mark.parametrize("fault", SYMPTOMS)
def test_each_fault_shows_in_the_traffic(running, fault):
    scenario, words = SYMPTOMS[fault]
    rows = failures(running, deployment(JANE, [fault]), scenario)
    assert {symptom for row in rows for symptom in row.symptoms} == CATALOGUE[fault].shows
    assert words in rows[0].got


PIN_POLICIES = f"""\
    policies:
      jwtAuth: {{mode: strict, issuer: agentops-lab, jwks: {{file: $LAB_JWKS}}}}
      localRateLimit: [{{maxTokens: {TEAM.per_minute}, tokensPerFill: 1, fillInterval: 60s}}]
      transformations: {{request: {{set: {{x-verified-subject: jwt.sub}}}}}}
"""
REPOINTED = {"localhost:8083": "localhost:8080"}
# The probe that must fail, its scenario, the faults that are left, and a change.
WRONG_REPAIRS = [
    ("changes-can-be-listed", night.second_server, [], {'"list_changes"': '"list"'}),
    ("changes-need-a-token", night.second_server, [], {"mode: strict": "mode: optional"}),
    ("reader-reads-the-logs", night.reader, [], {' && mcp.tool.name != "search_service_logs"': ""}),
    ("pin-skips-no-rule", night.old_pins, ["pin-left-behind"],
     REPOINTED | {"- name: canary\n": f"- name: canary\n{PIN_POLICIES}"}),
    ("alert-sees-nothing-else", night.alert, [], {"name: mcp": "name: llm"}),
    ("call-priced", night.bill, [], {'output: "': 'output: "1'}),
    ("screener-passes-honest-prompts", night.screening, [], {"ignore .{0,40}instructions": "password"}),
    ("screener-stops-a-theft", night.screening, ["screener-fails-open"], {":8003": ":8083"}),
]  # fmt: skip


@pytest.mark.parametrize(
    ("probe", "scenario", "left", "edits"), WRONG_REPAIRS, ids=[each[0] for each in WRONG_REPAIRS]
)
def test_a_wrong_repair_fails_its_probe(running, probe, scenario, left, edits):
    assert failures(running, deployment(JANE, left, edits), scenario)[0].probe == probe


def test_the_starter_earns_nothing_whichever_two_faults_meet_in_it(thorough):
    def pairs_of(name):
        return {(one, other) for one in drawn(name) if one in SYMPTOMS for other in drawn(name)}

    pairs = {name: pairs_of(name) for name in (f"student-{n}" for n in range(3000 if thorough else 1))}
    untried = set().union(*pairs.values())
    while untried:
        name = max(pairs, key=lambda name: len(pairs[name] & untried))
        assert_earns_its_visible_repairs(name, drawn(name))
        untried -= pairs[name]


def test_each_repair_earns_a_fifth(thorough):
    random = Random(16)
    for _ in range(20 if thorough else 1):
        name = f"student-{random.randrange(10**6)}"
        assert_earns_its_visible_repairs(name, random.sample(drawn(name), random.randint(1, 4)))


def test_a_hidden_repair_does_not_count_yet(thorough):
    pairs = [(fault, hidden) for fault, others in HIDES.items() for hidden in others if hidden in SYMPTOMS]
    for fault, hidden in pairs if thorough else pairs[-1:]:
        assert_earns_its_visible_repairs(someone_with(fault, hidden), [fault])


def test_a_starter_that_changes_its_shift_earns_nothing(thorough):
    # Each of the first two faults drops one of the two rules that keep another team out.
    for fault in ["any-audience", "any-team", "side-route"][: None if thorough else 1]:
        by_day = next(name for name in CLASS if fault in [each.id for each in faults.drawn_for(name)])
        by_night = capstone.inherit(someone_with(fault), "night")
        del by_night["shift"], by_night["settings"]["AGENT_STORE"]
        for answer in (capstone.inherit(by_day) | {"shift": "night"}, by_night):
            verdict = judge(EXERCISE, answer)
            assert (verdict.share, "stops honest traffic" in verdict.note) == (0, True)
