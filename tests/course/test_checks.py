"""Each check passes right answers and fails wrong ones, whichever values it draws."""

import re

import pytest

from labkit.course.catalog import find
from labkit.course.editions import check_call, learner_edition, solution
from stack.launcher import Stack
from tests.course.answer_key import each_exercise, listed, verdict_on
from tests.course.sections import opened


@pytest.fixture
def seeds(request):
    return range(20 if request.config.getoption("--thorough") else 2)


@each_exercise
def test_the_starter_does_not_pass(entry, exercise):
    cells = [cell.source for cell in learner_edition(entry).cells if cell.cell_type == "code"]
    (starter,) = [source for source in cells if source.endswith(check_call(exercise.id))]
    assert not verdict_on(exercise, starter).passed
    assert len(exercise.hints) >= 2


@each_exercise
def test_the_solution_passes_the_same_named_probes_under_every_seed(entry, exercise, seeds):
    verdicts = [verdict_on(exercise, solution(entry).exercises[exercise.id], seed) for seed in seeds]
    assert [verdict.failure for verdict in verdicts if not verdict.passed] == []
    (probes,) = {tuple(dict.fromkeys(step.probe for step in verdict.steps)) for verdict in verdicts}
    assert [name for name in probes if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name)] == []


@each_exercise
def test_other_right_answers_pass(entry, exercise, seeds):
    for source in listed(entry, "also_right", exercise.id):
        for seed in seeds[::2]:
            verdict = verdict_on(exercise, source, seed)
            assert verdict.passed, (source, verdict.failure)


@each_exercise
def test_each_mistake_fails_its_probe_with_useful_feedback_under_every_seed(entry, exercise, seeds):
    mistakes = listed(entry, "mistakes", exercise.id)
    assert len(mistakes) >= 2
    for number, mistake in enumerate(mistakes):
        source = mistake.get("source", solution(entry).exercises[exercise.id])
        for old, new in mistake.get("edit", {}).items():
            assert old in source
            source = source.replace(old, new)
        for seed in seeds if len(seeds) > 2 else [number]:
            failure = verdict_on(exercise, source, seed).failure
            assert failure and failure.probe == mistake["probe"], (source, failure)
            assert mistake["feedback"] in f"{failure.tried}\n{failure.got}\n{failure.wanted}"


def test_an_address_from_urls_means_the_same_in_a_stack_that_took_free_ports(tmp_path, monkeypatch):
    entry = find("5.3")
    answer = solution(entry).exercises["cors_policy"] + check_call("cors_policy")
    opening = ['import labkit\nlab = labkit.start("5.3")']
    with Stack(["web"], free_ports=False), opened(opening, tmp_path, monkeypatch) as run:
        lab = run([])["lab"]
        assert lab.urls.web != "http://localhost:8001"
        for origin, outcome in ((lab.urls.web, "Passed"), ("http://localhost:9", "Not passed")):
            run(
                [
                    answer.replace("http://localhost:8001", origin).replace(
                        "localhost:8080", lab.urls.agent[7:]
                    )
                ]
            )
            assert lab.outcome("cors_policy") == outcome
