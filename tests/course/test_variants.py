"""Each prediction has fair variants for the review, and they do what their explanations say."""

import random
import re
from functools import cache

import pytest

import labkit
from labkit.course.editions import learner_edition
from labkit.course.questions import WithOptions
from labkit.review import worker
from labkit.review.sections import opening_and_predictions
from labkit.review.variants import variants_of
from tests.course.no_secrets import secrets_in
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


def test_a_variant_has_the_outcome_that_it_explains(entry, name, number, monkeypatch):
    monkeypatch.setattr(labkit, "start", labkit.start)  # The worker replaces it.
    variant = variants_in(entry)[name][number]
    truth, evidence = worker.run(entry, variant)
    assert variant.question.matches(variant.written_for, truth), f"{truth}\n{evidence.text}"
    assert evidence.text and not secrets_in(evidence.bundle())
    assert "<script" not in evidence.html  # The stack is gone by the time that a browser could call it.


@pytest.mark.parametrize("entry", LABS, ids=lambda entry: entry.id)
def test_each_prediction_has_variants_that_differ_from_it(entry):
    found, (_, cells) = variants_in(entry), opening_and_predictions(learner_edition(entry))
    questions = [question for question in entry.lab.questions if question.points]
    assert list(found) == [question.id for question in questions]
    for original in questions:
        variants = found[original.id]
        asked = {(one.question.prompt, labels_of(one.question)) for one in variants}
        assert len(asked) == len(variants) >= 2, original.id
        assert any(one.after is None for one in variants), original.id
        for variant in variants:
            question = variant.question
            assert variant.after in (None, *cells)
            assert variant.request not in "\n".join(cells[original.id]), original.id
            assert (question.prompt, labels_of(question)) != (original.prompt, labels_of(original))
            assert question.explanation != original.explanation
            texts = [question.prompt, question.explanation, *labels_of(question), variant.request]
            assert not re.search(r"\$[a-z]", "\n".join([*texts, variant.observe or ""])), original.id
            compile(variant.observe or "None", original.id, "eval")


def labels_of(question):
    return tuple(option.label for option in question.options) if isinstance(question, WithOptions) else ()
