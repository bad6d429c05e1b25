"""The checks that only the grader runs. A student sees the texts of the step that failed, and no more."""

from labkit.course.probes import one_route_config
from labkit.wire import a2a


def burst_then_trickle(bucket, trial):
    config = one_route_config(3001, {"localRateLimit": [bucket]}, {"host": "localhost:8080"})
    stack, http = trial.start(["gateway", "agent"], config=config, frozen_clock=True)
    card = stack.urls["gateway_a2a"] + a2a.CARD_PATH
    # Each limit is tried on both sides: just before the refill, and at it.
    for probe, seconds, wanted in [("burst", 0, 5), ("no-early-refill", 9.5, 0), ("trickle", 0.5, 2)]:
        trial.probe(probe)  # The class report counts failures by this name.
        stack.advance_clock(seconds)
        passed = sum(http.get(card).status_code == 200 for _ in range(8))
        trial.expect(passed == wanted, f"8 requests, {seconds} s later", f"{passed} passed", f"{wanted} pass")


def every_case(wait, trial):
    seconds = trial.random.randint(2, 28)  # A fresh value, so that no answer can be a list of the cases.
    for probe, status, refill_in, wanted in [
        ("waits-for-the-refill", 429, seconds, seconds),
        ("at-most-30", 429, 31, 30),
        ("only-when-limited", 200, seconds, 0),
        ("only-when-limited", 503, seconds, 0),
    ]:
        trial.probe(probe)
        got = wait(status, refill_in)
        trial.expect(got == wanted, trial.doing, got, str(wanted))


CHECKS = {"quota_bucket": burst_then_trickle, "quota_wait": every_case}
