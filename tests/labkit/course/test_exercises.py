import sys

import pytest

from labkit.course import Exercise
from labkit.course.exercises import judge


def doubles(function, trial):
    number = trial.random.randint(3, 10**6)
    got = function(number)
    trial.expect(got == [number, number], trial.doing, got, "The number, twice")


def exercise(check, takes):
    return Exercise(id="answer", title="", takes=takes, check=check, hints=[])


def test_a_function_is_judged_through_json_as_a_grader_would():
    assert judge(exercise(doubles, "function"), lambda number: (number, number)).passed


@pytest.mark.parametrize(
    ("answer", "got"),
    [
        (lambda number: [2, 2], "[2, 2]"),
        (lambda number: 1 / 0, "It raised ZeroDivisionError"),
        (lambda number: sys.exit(0), "It raised SystemExit"),
        (lambda number: {number}, "not JSON serializable"),
        (lambda number: "x" * 2_000_000, "over 1,000,000 bytes"),
        ([2, 2], "A list"),
    ],
)
def test_a_failure_says_what_came_back(answer, got):
    verdict = judge(exercise(doubles, "function"), answer)
    assert not verdict.passed
    assert got in verdict.steps[-1].got


@pytest.mark.parametrize(
    ("takes", "answer"), [("text", ...), ("text", {}), ("data", print), ("data", float("nan"))]
)
def test_the_wrong_kind_of_answer_never_reaches_the_check(takes, answer):
    assert not judge(exercise(lambda _, trial: trial.expect(True, "", "", ""), takes), answer).passed


def test_a_check_that_observed_nothing_passes_nothing():
    assert not judge(exercise(lambda answer, trial: None, "text"), "").passed
