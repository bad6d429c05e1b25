import os
import signal
import subprocess
import sys
from dataclasses import replace

import numpy
import pandas
import pytest

from labkit.course import Exercise
from labkit.course.exercises import MAX_TRIALS, judge
from tests.browser import until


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
        ([2, 2], "of type list"),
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


@pytest.mark.parametrize(
    ("result", "arrives_as"),
    [
        (numpy.int64(3), 3),
        (numpy.bool_(True), True),
        (numpy.array([[1.5], [2]]), [[1.5], [2]]),
        ((numpy.str_("a"), {"n": numpy.float32(2)}), ["a", {"n": 2}]),
        (pandas.Series(["llm", None], index=["listener", "reason"]), ["llm", None]),
        (pandas.Series(["a", "b", "a"]).unique(), ["a", "b"]),
        (pandas.Index([4, 5]), [4, 5]),
        ({"counts": pandas.Series({"a": 1})}, {"counts": {"a": 1}}),
        (pandas.DataFrame({"a": [1, 2], "b": ["x", None]}), [{"a": 1, "b": "x"}, {"a": 2, "b": None}]),
    ],
)
def test_what_pandas_returns_reaches_the_check_as_plain_data(result, arrives_as):
    arrived = []
    judge(exercise(lambda function, trial: arrived.append(function()), "function"), lambda: result)
    assert arrived == [arrives_as]


def test_a_series_keeps_its_labels_where_a_dict_is_wanted():
    wants_dict = replace(exercise(None, "function"), returns_dict=True)
    assert wants_dict.as_json(pandas.Series({"state": "failed"})) == {"state": "failed"}


def test_a_config_that_the_gateway_refuses_fails_the_answer():
    verdict = judge(exercise(lambda text, trial: trial.start(["gateway"], config=text), "text"), "a: [")
    assert (verdict.fault, verdict.failure.probe) == ("", "config-accepted")


@pytest.mark.parametrize(("failures", "passes"), [(MAX_TRIALS - 1, True), (MAX_TRIALS, False)])
def test_a_service_that_does_not_start_is_tried_again_and_never_fails_the_answer(failures, passes):
    keys = iter(["/absent"] * failures)

    def check(text, trial):
        trial.start(["door"], settings={"DOOR_SIGNING_KEY": next(keys, None)})
        trial.expect(True, "", "", "")

    verdict = judge(exercise(check, "text"), "")
    assert (verdict.passed, verdict.failure, "did not start" in verdict.fault) == (passes, None, not passes)


def test_a_service_that_dies_during_the_check_does_not_fail_the_answer():
    def check(text, trial):
        stack, http = trial.start(["web"])
        os.kill(stack.pids["web"], signal.SIGKILL)
        until(lambda: not stack.pids)
        http.get(stack.urls["web"])

    assert "was killed by SIGKILL" in judge(exercise(check, "text"), "").fault


def test_a_failure_while_the_machine_stands_still_is_no_verdict():
    script = """
import os, subprocess
from labkit.course import Exercise
from labkit.course.exercises import judge

def check(text, trial):
    subprocess.run(f"kill -STOP {os.getpid()}; sleep 0.7; kill -CONT {os.getpid()}", shell=True)
    trial.expect(False, "", "", "")

print(judge(Exercise(id="x", title="", takes="text", check=check, hints=[]), "").fault)
"""
    assert "stood still" in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_the_same_data_meets_the_same_values_and_other_data_meets_others():
    drawing = exercise(lambda _, trial: trial.expect(True, trial.word(), "", ""), "text")
    first, again, other = (judge(drawing, text).steps[0].tried for text in "aab")
    assert first == again != other


def test_a_step_has_the_name_of_its_probe_or_else_its_place():
    def check(function, trial):
        trial.expect(True, "", "", "")
        trial.probe("handles-none")
        function(None)

    unnamed, named = judge(exercise(check, "function"), len).steps
    assert (unnamed.probe.partition(",")[0], named.probe) == ("check", "handles-none")


def test_a_missing_value_in_an_array_is_none_and_an_exception_names_its_line():
    def answer(divisor):
        return numpy.array([1 / divisor, numpy.nan])

    def check(function, trial):
        trial.expect(function(2) == [0.5, None], "Two", "", "")
        function(0)

    verdict = judge(Exercise(id="halves", title="", takes="function", check=check, hints=[]), answer)
    assert verdict.steps[0].ok
    assert verdict.failure.got.endswith("In answer: return numpy.array([1 / divisor, numpy.nan])")
