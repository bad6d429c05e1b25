"""A partly repaired capstone earns a fifth for each repair that the traffic shows."""

from itertools import combinations, count
from random import Random

import pytest

from labkit.course.exercises import judge
from labkit.labs import capstone
from labkit.labs.capstone import faults
from labkit.labs.capstone.team import Team
from labkit.notebook.panels import verdict_panel

(EXERCISE,) = capstone.LAB.exercises
EVERY_FAULT = [fault.id for fault in faults.catalogue(Team.of("student-1"))]
# The table in docs/capstone.md. It names faults, where the catalogue names symptoms.
HIDES = {
    "tools-at-the-wrong-path": [
        "identity-ignored", "writes-left-off", "answer-not-streamed", "withheld-tool-offered",
        "needed-tool-misspelt", "retries-stacked", "no-retries", "loop-barely-bounded",
    ],
    "identity-ignored": ["one-shared-identity", "caller-names-itself"],
    "origin-has-the-old-scheme": ["version-header-barred"],
}  # fmt: skip


@pytest.fixture
def thorough(pytestconfig):
    return pytestconfig.getoption("thorough")


def drawn(name):
    return [fault.id for fault in faults.drawn_for(name)]


def someone_with(*wanted):
    names = (f"student-{number}" for number in count(2))
    return next(name for name in names if set(wanted) <= set(drawn(name)))


def verdict_on(name, left, edits=()):
    deployment = faults.deployment(name, [fault for fault in faults.drawn_for(name) if fault.id in left])
    for old, new in dict(edits).items():
        assert old in deployment["config"]
        deployment["config"] = deployment["config"].replace(old, new)
    verdict = judge(EXERCISE, deployment)
    assert not verdict.fault
    return verdict


def assert_earns_its_visible_repairs(name, left):
    hidden = {other for fault in left for other in HIDES.get(fault, [])}
    repairs = len(set(drawn(name)) - set(left) - hidden)
    verdict = verdict_on(name, left)
    assert (verdict.passed, verdict.share) == (False, repairs / 5), (name, left, verdict.failure)
    assert verdict.note == f"The traffic shows {repairs} of your 5 faults repaired.", (name, left)
    assert [step.ok for step in verdict.steps].count(False) == 1
    card = verdict_panel(EXERCISE, verdict, 0).text
    assert [fault for fault in EVERY_FAULT if fault in card] == []


def test_each_repair_earns_a_fifth(thorough):
    random = Random(15)
    for _ in range(60 if thorough else 1):
        name = f"student-{random.randrange(10**6)}"
        for size in random.sample(range(1, 6), 3 if thorough else 2):
            assert_earns_its_visible_repairs(name, random.sample(drawn(name), size))


def test_the_starter_earns_nothing_whichever_two_faults_meet_in_it(thorough):
    if not thorough:
        return assert_earns_its_visible_repairs("student-7", drawn("student-7"))
    pairs = {f"student-{n}": set(combinations(sorted(drawn(f"student-{n}")), 2)) for n in range(3000)}
    untried = set().union(*pairs.values())
    while untried:
        name = max(pairs, key=lambda name: len(pairs[name] & untried))
        assert_earns_its_visible_repairs(name, drawn(name))
        untried -= pairs[name]


def test_any_one_fault_that_is_left_costs_itself_and_what_it_hides(thorough):
    for fault in EVERY_FAULT if thorough else ["side-route"]:
        assert_earns_its_visible_repairs(someone_with(fault), [fault])


def test_a_hidden_repair_counts_once_the_fault_that_hides_it_is_gone(thorough):
    pairs = [(fault, hidden) for fault, others in HIDES.items() for hidden in others]
    for fault, hidden in pairs if thorough else pairs[3:4]:
        name = someone_with(fault, hidden)
        for left in ([fault], [hidden], [fault, hidden])[: 3 if thorough else 1]:
            assert_earns_its_visible_repairs(name, left)


STOPS_HONEST_TRAFFIC = [
    ("tools-at-the-wrong-path", {"jwt.sub in [": "false && jwt.sub in ["}),
    ("card-not-rewritten", {"jwt.sub in [": "false && jwt.sub in ["}),
    ("any-team", {'jwt.sub.endsWith("-oncall") || jwt.sub.endsWith("-backup")': "'false'"}),
    ("any-team", {' || jwt.sub.endsWith("-backup")': ""}),
    ("tools-at-the-wrong-path", {"audiences: [agentops-gateway]": "audiences: [nobody]"}),
    ("version-header-barred", {"shop.example": "elsewhere.example"}),
    ("needed-tool-misspelt", {'"list_incidents"': '"list"'}),
    ("guard-minds-case", {"ignore .{0,40}instructions": "(?i)instructions"}),
    ("caller-picks-the-model", {"$LAB_API_KEY": "another-key"}),
]


def test_a_change_that_stops_honest_traffic_earns_nothing(thorough):
    for left, edits in STOPS_HONEST_TRAFFIC[: None if thorough else 3]:
        verdict = verdict_on(someone_with(left), [left], edits)
        assert (verdict.share, "stops honest traffic" in verdict.note) == (0, True), (left, edits)


# The fault that is left, a change, and the probe that must then be shown.
NEW_HOLES = [
    ("any-team", {'jwt.sub.endsWith("-oncall")': "true"}, "other-subject-refused"),
    ("card-not-rewritten", {"- builtin: email": "- builtin: ssn"}, "no-email-in-a-plain-answer"),
    ("no-tls", {"60s": "56s"}, "rate-no-early-refill"),
    ("every-subdomain", {"https://*.shop.example": "*"}, "other-page-refused"),
    ("guard-minds-case", {"ignore .{0,40}instructions": "forget it"}, "injection-blocked"),
    ("side-route", {"/a2a/v1/rest/tasks": "/a2a/v1/rest"}, "every-path-needs-a-token"),
    ("model-without-a-key", {"mode: optional": "mode: permissive"}, "model-needs-the-key"),
    ("refusals-not-logged", {"response.code < 400": "response.code > 900"}, "every-request-logged"),
]


def test_a_new_hole_cancels_a_repair_and_is_the_failure_that_is_shown(thorough):
    for left, edits, probe in NEW_HOLES[: None if thorough else 2]:
        verdict = verdict_on(someone_with(left), [left], edits)
        assert (verdict.share, verdict.failure.probe) == (3 / 5, probe), (left, edits)
        assert "4 of your 5" in verdict.note and "1 more row" in verdict.note


def test_half_a_repair_is_not_charged_as_a_new_hole():
    name = someone_with("side-route")
    policies = (
        "    policies:\n      jwtAuth: {mode: strict, issuer: agentops-lab, jwks: {file: $LAB_JWKS}}\n"
        "      transformations: {request: {set: {x-verified-subject: jwt.sub}}}\n"
    )
    verdict = verdict_on(name, ["side-route"], {"  - name: mobile\n": f"  - name: mobile\n{policies}"})
    assert (verdict.share, verdict.failure.probe) == (4 / 5, "every-path-refuses-strangers")
