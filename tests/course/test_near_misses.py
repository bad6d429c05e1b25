"""Mutation tests. A near miss of a solution fails its check, unless it is listed as equivalent."""

from random import Random

from labkit.course.editions import solution
from tests.course.answer_key import each_exercise, listed, verdict_on
from tests.course.near_misses import near_misses

SAMPLE = 4


@each_exercise
def test_a_near_miss_fails_unless_it_is_listed_as_equivalent(entry, exercise, request):
    mutants = near_misses(exercise, solution(entry).exercises[exercise.id])
    groups = listed(entry, "equivalent", exercise.id)
    equivalent = {name for group in groups for name in group["near_misses"]}
    assert all(group["reason"] for group in groups)
    assert sorted(equivalent - mutants.keys()) == [], "These are not near misses of the solution."

    names = list(mutants)
    if not request.config.getoption("--thorough"):
        names = Random(exercise.id).sample(names, min(SAMPLE, len(names)))
    passing = {name for name in names if verdict_on(exercise, mutants[name]).passed}
    request.node.user_properties += [("near misses tried", len(names)), ("equivalent", len(passing))]
    unlisted, stale = sorted(passing - equivalent), sorted(equivalent.intersection(names) - passing)
    assert not unlisted, "\n".join(["These pass, and are not listed:", *unlisted])
    assert not stale, "\n".join(["These are listed, and fail:", *stale])
