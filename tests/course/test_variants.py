"""Each prediction has fair variants for the review, and they do what their explanations say."""

import random
from functools import cache

import pytest

from labkit.authoring.variants import variant_holds, variants_differ
from labkit.review.variants import variants_of
from tests.course.rules import assert_none, each_lab
from tests.labs import LABS

SAMPLE = 5
variants_in = cache(variants_of)


def pytest_generate_tests(metafunc):
    if "number" in metafunc.fixturenames:
        cases = [
            pytest.param(entry, name, number, id=f"{entry.id}-{name}-{number}")
            for entry in LABS
            for name, variants in variants_in(entry).items()
            for number in range(len(variants))
        ]
        if not metafunc.config.getoption("--thorough"):
            cases = random.Random(0).sample(cases, SAMPLE)
        metafunc.parametrize(("entry", "name", "number"), cases)


def test_a_variant_has_the_outcome_that_it_explains(entry, draft, name, number):
    assert_none(variant_holds(draft, variants_in(entry)[name][number]))


@each_lab
def test_each_prediction_has_variants_that_differ_from_it(draft):
    assert_none(variants_differ(draft))
