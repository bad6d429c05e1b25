"""A reveal needs no other section, reads only captured evidence, and says what that evidence shows."""

from labkit.authoring import reveals
from tests.course.rules import assert_none, each_lab_slowly


@each_lab_slowly
def test_predictions_hold_in_reverse_order_twice_and_once_the_stack_is_gone(draft):
    assert_none(reveals.predictions_hold(draft))


@each_lab_slowly
def test_each_reveal_follows_changed_evidence(draft):
    assert_none(reveals.reveals_follow_changed_requests(draft))
