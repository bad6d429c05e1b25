"""Each check passes right answers and fails wrong ones, whichever values it draws."""

from labkit.authoring import exercises
from labkit.course.catalog import find
from labkit.course.editions import check_call, solution
from stack.launcher import Stack
from tests.course.rules import assert_none, each_exercise, each_exercise_slowly
from tests.course.sections import opened


@each_exercise
def test_the_starter_does_not_pass(draft, exercise):
    assert_none(exercises.starter_fails(draft, exercise))


@each_exercise_slowly
def test_the_solution_passes_the_same_named_probes_under_every_seed(draft, exercise):
    assert_none(exercises.solution_passes(draft, exercise))


@each_exercise_slowly
def test_other_right_answers_pass(draft, exercise):
    assert_none(exercises.other_right_answers_pass(draft, exercise))


@each_exercise_slowly
def test_each_mistake_fails_its_probe_with_useful_feedback_under_every_seed(draft, exercise):
    assert_none(exercises.mistakes_fail(draft, exercise))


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
