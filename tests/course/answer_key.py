"""What a lab's solution file says about its checks and reveals, and a way to judge a piece of source."""

from functools import cache
from types import SimpleNamespace

import pytest

from labkit.course.editions import check_call
from labkit.course.exercises import judge
from stack.support.yamlfile import read_yaml
from tests.labs import LABS

each_exercise = pytest.mark.parametrize(
    ("entry", "exercise"),
    [pytest.param(entry, one, id=f"{entry.id}-{one.id}") for entry in LABS for one in entry.lab.exercises],
)


@cache
def _content(entry):
    return read_yaml(entry.solution)


def listed(entry, section, name):
    return (_content(entry).get(section) or {}).get(name, [])


def answer_in(exercise, source):
    handed_in = {}
    exec(f"{source}\n{check_call(exercise.id)}", {"lab": SimpleNamespace(check=handed_in.__setitem__)})
    return handed_in[exercise.id]


def verdict_on(exercise, source, seed=0):
    verdict = judge(exercise, answer_in(exercise, source), seed=seed)
    assert not verdict.fault, source
    return verdict
