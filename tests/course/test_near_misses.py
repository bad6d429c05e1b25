"""Mutation tests. A near miss of a solution fails its check, unless it is listed as equivalent."""

from labkit.authoring.exercises import near_misses_fail
from tests.course.rules import assert_none, each_exercise_slowly

SAMPLE = 4


@each_exercise_slowly
def test_a_near_miss_fails_unless_it_is_listed_as_equivalent(draft, exercise, request):
    assert_none(near_misses_fail(draft, exercise, None if draft.thorough else SAMPLE))
    request.node.user_properties += draft.counts.items()
