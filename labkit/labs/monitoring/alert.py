"""The burn-rate alert, judged on fresh replayed hours.

The stories have uneven traffic, so they judge only the minutes that no draw can change. The drills have
even traffic, and judge every minute.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from random import Random
from typing import Any, NamedTuple

from labkit.course import Exercise, Trial
from labkit.labs.monitoring.counting import one_for_each_minute
from labkit.labs.monitoring.replay import (
    AGENT_DOWN,
    ANSWERED,
    LIMITED,
    MODEL_ERROR,
    UNREACHABLE,
    Replay,
    healthy,
    steady,
    uneven,
    window_sums,
)

BUDGET, BURN_LIMIT = 0.01, 14.4
SHORT, LONG, FEWEST_ERRORS, IN_A_ROW = 5, 60, 3, 3
STORY_MINUTES = 150


class Case(NamedTuple):
    probe: str
    story: str
    replay: Replay
    wanted: dict[int, bool]  # Whether to page, at each minute that is judged.


def stories(random: Random) -> Iterator[Case]:
    def hours() -> Replay:
        return uneven(random, [random.randint(50, 90)] * STORY_MINUTES)

    never = dict.fromkeys(range(STORY_MINUTES + 1), False)
    start, length, percent = random.randint(65, 90), random.randint(32, 40), random.randint(75, 100)
    end = start + length
    during = dict.fromkeys(range(start), False) | dict.fromkeys(range(start + 20, end), True)
    story = f"An outage: {percent}% of model calls fail, from minute {start} to {end - 1}"
    outage = hours().fail(start, length, percent / 100, UNREACHABLE)
    yield Case("pages-on-the-outage", story, outage, during)

    blip = random.randint(65, 130)
    told = f"A blip: every model call fails for 3 minutes, from minute {blip}"
    yield Case("sleeps-through-the-blip", told, hours().fail(blip, 3), never)
    after = dict.fromkeys(range(end + 10, STORY_MINUTES + 1), False)
    yield Case("stops-after-the-repair", f"{story}. Then it is repaired", outage, after)

    restart, restarted = random.randint(65, 130), hours()
    restarted.added[0][MODEL_ERROR] = random.randint(30_000, 60_000)
    told = f"All is well. The counters hold last week's outage, until a restart at minute {restart}"
    yield Case("sleeps-through-the-restart", told, restarted.restart(restart), never)
    told = f"{story}. The gateway restarts at minute {start + 25}, which does not help"
    unhelped = hours().fail(start, length, percent / 100).restart(start + 25)
    yield Case("pages-through-a-restart", told, unhelped, during)

    elsewhere = hours().fail(start, length, 0.9, LIMITED)
    for added in elsewhere.added[start:end]:
        added[AGENT_DOWN] = 200
    told = "The llm listener answers 429, and the a2a listener 503. Neither is an error for this alert"
    yield Case("model-errors-only", told, elsewhere, never)


def drills(random: Random) -> Iterator[Case]:
    start, calls = random.randint(65, 90), 1000 * random.randint(1, 5)

    def drill(probe: str, story: str, replay: Replay) -> Case:
        return Case(probe, story, replay, {m: run >= IN_A_ROW for m, run in enumerate(_bad_in_a_row(replay))})

    def after_silence(errors: list[int]) -> Replay:
        replay = healthy([0] * (start - 1))
        replay.added += [Counter({MODEL_ERROR: count}) for count in errors]
        return replay

    story = f"No calls until minute {start}, and then all fail. Page at the third bad minute in a row"
    yield drill("three-minutes-in-a-row", story, after_silence([calls] * 8))
    story = "Every call fails from minute 1. A window uses the minutes that there are"
    yield drill("pages-in-the-first-hour", story, steady(10, calls).fail(1, 10))
    for burn in (14.3, 14.5):
        story = f"Ten bad minutes from minute {start} take the hour's burn rate to {burn}"
        replay = steady(start + 20, calls).fail(start, 10, burn * BUDGET * LONG / 10)
        yield drill("hour-above-the-limit", story, replay)
    for burn in (14.3, 14.5):
        story = f"An outage eases at minute {start + 25}, and the 5-minute burn rate settles at {burn}"
        replay = steady(start + 40, calls).fail(start, 25, 0.6).fail(start + 25, 16, burn * BUDGET)
        yield drill("five-minutes-above-the-limit", story, replay)
    for errors in (FEWEST_ERRORS - 1, FEWEST_ERRORS):
        story = f"A quiet night: the only 4 calls come at minute {start}, and {errors} of them fail"
        replay = after_silence([errors] + [0] * 9)
        replay.added[start][ANSWERED] = 4 - errors
        yield drill("at-least-three-errors", story, replay)
    story = f"From minute {start}: two bad minutes, a good one, and two more bad ones. They are not in a row"
    replay = after_silence([0] * 12)
    for minute, errors in ((start - 3, 1), (start, 2), (start + 3, 1)):
        replay.added[minute][MODEL_ERROR] = errors
    yield drill("a-good-minute-starts-again", story, replay)


def _measures(replay: Replay) -> list[tuple[float, float, int]]:
    """For each minute: the two burn rates, and the errors in the short window."""
    short, long = ([(ratio or 0) / BUDGET for ratio in replay.ratios(window)] for window in (SHORT, LONG))
    return list(zip(short, long, window_sums(replay.counts(), "errors", SHORT), strict=True))


def _bad_in_a_row(replay: Replay) -> Iterator[int]:
    run = 0
    for short, long, errors in _measures(replay):
        run = run + 1 if min(short, long) > BURN_LIMIT and errors >= FEWEST_ERRORS else 0
        yield run


def as_pages(result: Any, minutes: int) -> list[bool] | None:
    """None unless there is a yes or no for each minute. pandas may give 1.0, 0.0 or a missing value."""
    if isinstance(result, list) and len(result) == minutes and all(each in (0, 1, None) for each in result):
        return [bool(each) for each in result]
    return None


def runs(flags: Iterable[bool]) -> list[range]:
    """The unbroken stretches of minutes in which a flag is true."""
    groups = ([minute for minute, _ in run] for on, run in groupby(enumerate(flags), lambda p: p[1]) if on)
    return [range(minutes[0], minutes[-1] + 1) for minutes in groups]


def _why(case: Case, minute: int) -> str:
    short, long, errors = _measures(case.replay)[minute]
    run = list(_bad_in_a_row(case.replay))[minute]
    return (
        f"{'A page' if case.wanted[minute] else 'No page'} at minute {minute}. There the burn rate is "
        f"{short:.1f} over 5 minutes and {long:.1f} over 60, and the errors in 5 minutes are {errors}. "
        + (f"It is bad minute number {run} in a row" if run else "So it is not a bad minute")
    )


def check_should_page(should_page: Callable[..., Any], trial: Trial) -> None:
    for case in (*stories(trial.random), *drills(trial.random)):
        trial.probe(case.probe)
        result, minutes = (
            one_for_each_minute(trial, should_page, case.replay.scrapes()),
            len(case.replay.added),
        )
        pages = as_pages(result, minutes) or []
        if not pages:
            got = f"{len(result)} values: {result[:5]}…" if isinstance(result, list) else repr(result)
            trial.expect(False, case.story, got, f"True or False for each of the {minutes} minutes")
        wrong = [minute for minute, wanted in case.wanted.items() if pages[minute] != wanted]
        paged = ", ".join(f"{run[0]} to {run[-1]}" for run in runs(pages))
        got = f"It pages in minutes {paged}" if paged else "It never pages"
        trial.expect(not wrong, case.story, got, _why(case, wrong[0]) if wrong else "As the rules say")


SHOULD_PAGE = Exercise(
    id="should_page",
    title="the alert",
    takes="function",
    check=check_should_page,
    hints=[
        "Pass the first two exercises first, and call them here. Then make one Series of True and False for "
        "each of the three conditions.",
        "Join conditions with `&`, and put brackets around each. NaN is never above a limit. The errors of "
        'the last 5 minutes are `counts["errors"].rolling(5, min_periods=1).sum()`.',
        "True counts as 1. So if `bad` marks the bad minutes, `bad.rolling(3).sum() == 3` marks the pages.",
    ],
)
