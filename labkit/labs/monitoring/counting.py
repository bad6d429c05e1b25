"""From scrapes to counts for each minute, and from counts to an error ratio."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.trial import AnswerRaised
from labkit.labs.monitoring.replay import (
    AGENT_DOWN,
    ANSWERED,
    LIMITED,
    MODEL_ERROR,
    OVERLOADED,
    TASKS,
    UNREACHABLE,
    Replay,
    Series,
    ratios,
    uneven,
)

COLUMNS = ("requests", "errors")


def one_for_each_minute(trial: Trial, answer: Callable[..., Any], *arguments: Any) -> Any:
    """JSON has no NaN. A Series gets through with None in its place, and a list does not."""
    try:
        return answer(*arguments)
    except AnswerRaised as error:
        wanted = "A Series, which may hold NaN, or a list with None in its place. Infinity is never right"
        if "Out of range float" in error.message:
            trial.expect(False, "Reading your result", "NaN outside a Series, or infinity", wanted)
        raise


def _short_replays(random: Random) -> Iterator[tuple[str, str, Replay]]:
    """Each has a probe's name and its rule. They are short, so that a learner can work them by hand."""

    def few() -> int:
        return random.randint(3, 9)

    def replay(first: dict[Series, int], *later: dict[Series, int]) -> Replay:
        return Replay([Counter(added) for added in ({ANSWERED: random.randint(200, 900)} | first, *later)])

    yield (
        "counts-the-increase",
        "A minute's count is what was added since the scrape before, and minute 0 has none",
        replay({}, {ANSWERED: few()}, {ANSWERED: few()}),
    )
    yield (
        "unchanged-adds-nothing",
        "A series that stays the same added nothing",
        replay({}, {}, {ANSWERED: 1}),
    )
    for probe, rule, others in (
        ("model-listener-only", "Only the llm listener counts", [TASKS, AGENT_DOWN, Series("mcp", "500")]),
        (
            "errors-are-5xx",
            "Every status is a request, and each from 500 to 599 is also an error",
            [LIMITED, Series("llm", "400"), MODEL_ERROR, Series("llm", "502"), Series("llm", "529")],
        ),
        ("reasons-are-series", "Two series may share a status", [OVERLOADED, UNREACHABLE]),
    ):
        yield probe, rule, replay(*({series: few() for series in others} for _ in range(2)))
    yield (
        "new-series-from-zero",
        "A series that was absent counts from 0",
        replay({}, {ANSWERED: few()}, {MODEL_ERROR: few()}, {MODEL_ERROR: few()}),
    )
    errors = few()
    yield (
        "restart-from-zero",
        "A series that fell began again from 0, so all of its new value was added",
        replay({MODEL_ERROR: errors + 1}, {ANSWERED: few(), MODEL_ERROR: errors}, {ANSWERED: few()}).restart(
            1
        ),
    )
    yield (
        "absent-after-a-restart",
        "A series that is gone is at 0, and a minute with no llm series still has its row",
        replay({MODEL_ERROR: 2}, {TASKS: few()}, {ANSWERED: few(), MODEL_ERROR: few()}).restart(1),
    )
    yield (
        "each-series-alone",
        "Take each series' increase before you add them up, because a sum can hide a fall",
        replay({OVERLOADED: 2}, {ANSWERED: few(), UNREACHABLE: few()}).restart(1),
    )


def _readings(replay: Replay, minutes: range) -> str:
    by_series: dict[str, dict[int, int]] = {}
    for row in replay.scrapes():
        name = f"{row['listener']} {row['status']} {row['reason']}"
        by_series.setdefault(name, {})[row["minute"]] = row["value"]
    lines = [
        f"{name}: {', '.join(str(values.get(minute, 'absent')) for minute in minutes)}"
        for name, values in by_series.items()
    ]
    return "\n".join([f"The scrapes of minutes {minutes[0]} to {minutes[-1]} read:", *lines])


def _as_rows(result: Any) -> Any:
    """A dict of columns is as good as a DataFrame."""
    if isinstance(result, dict) and all(isinstance(result.get(name), list) for name in COLUMNS):
        pairs = zip(*(result[name] for name in COLUMNS), strict=False)
        return [dict(zip(COLUMNS, pair, strict=True)) for pair in pairs]
    return result


def check_minute_counts(minute_counts: Callable[..., Any], trial: Trial) -> None:
    random = trial.random
    start = random.randint(30, 80)
    hours = uneven(random, [random.randint(50, 90)] * 120).fail(start, 30, 0.8).restart(start + 20)
    whole = ("replayed-hours", "Two replayed hours, with an outage and a restart", hours)
    for probe, rule, replay in (*_short_replays(random), whole):
        trial.probe(probe)
        rows, wanted = _as_rows(one_for_each_minute(trial, minute_counts, replay.scrapes())), replay.counts()
        shaped = isinstance(rows, list) and all(
            isinstance(row, dict) and row.keys() >= set(COLUMNS) for row in rows
        )
        trial.expect(
            shaped and len(rows) == len(wanted),
            f"{rule}.",
            f"{len(rows)} rows" if shaped else repr(rows),
            f"A DataFrame with the columns requests and errors, and {len(wanted)} rows, from minute 0",
        )
        got = [{name: row[name] for name in COLUMNS} for row in rows]
        wrong = next((minute for minute, row in enumerate(wanted) if got[minute] != row), 0)
        shown = range(max(0, wrong - 2), min(len(wanted), wrong + 4))
        trial.expect(
            got == wanted,
            f"{rule}. {_readings(replay, shown)}",
            f"Minute {wrong}: {got[wrong]}",
            f"Minute {wrong}: {wanted[wrong]}",
        )


MINUTE_COUNTS = Exercise(
    id="minute_counts",
    title="count each minute",
    takes="function",
    check=check_minute_counts,
    hints=[
        "Work on the wide table, where each column is one series. Deal with the absent values first, then "
        "find the increases, and add the columns up last.",
        "`table.fillna(0)` puts 0 for an absent series, and `table.shift()` is the scrape before. "
        "`a.where(test, b)` keeps `a` where the test holds, and takes `b` elsewhere.",
        "With `before = model.shift()`, the increases are `model.where(model < before, model - before)`. "
        'The error columns are those where `model.columns.get_level_values("status").str.startswith("5")`.',
    ],
)


def _count_cases(random: Random) -> Iterator[tuple[str, str, list[tuple[int, int]], int]]:
    """Each has a probe's name, its rule, the requests and errors of each minute, and a window."""

    def even(minutes: int) -> list[tuple[int, int]]:
        return [(100, errors) for errors in random.sample(range(1, 99), minutes)]

    yield "errors-over-requests", "A window of 1 is that minute's errors over its requests", even(3), 1
    yield "uses-the-minutes-it-has", "Near the start, a window uses the minutes that there are", even(3), 5
    for window in (2, 5, 60):
        yield "window-ends-here", "A window ends with its own minute", even(window + 3), window
    busy, quiet = (random.randint(100, 900), 0), (2, 2)
    yield "ratio-of-sums", "Add up first and divide last, so that a busy minute weighs more", [busy, quiet], 2
    idle = [(0, 0), *even(1), (0, 0), (0, 0), (random.randint(1, 9), 0)]
    yield "no-requests-no-ratio", "A window with no requests has no ratio", idle, 2


def _same(got: Any, wanted: float | None) -> bool:
    if wanted is None or not isinstance(got, int | float):
        return got is wanted
    return math.isclose(got, wanted, abs_tol=1e-4)


def check_error_ratio(error_ratio: Callable[..., Any], trial: Trial) -> None:
    for probe, rule, pairs, window in _count_cases(trial.random):
        trial.probe(probe)
        counts = [dict(zip(COLUMNS, pair, strict=True)) for pair in pairs]
        got, wanted = one_for_each_minute(trial, error_ratio, counts, window), ratios(counts, window)
        requests, errors = ([row[name] for row in counts] for name in COLUMNS)
        tried = f"{rule}. The window is {window}.\nrequests: {requests}\nerrors: {errors}"
        shaped = isinstance(got, list) and len(got) == len(wanted)
        trial.expect(shaped, tried, repr(got), f"A Series or a list of {len(wanted)} ratios")
        wrong = [minute for minute, ratio in enumerate(wanted) if not _same(got[minute], ratio)]
        first = min(wrong, default=0)
        mine, right = ("no ratio" if each[first] is None else repr(each[first]) for each in (got, wanted))
        trial.expect(not wrong, tried, f"Minute {first}: {mine}", f"Minute {first}: {right}")


ERROR_RATIO = Exercise(
    id="error_ratio",
    title="the error ratio",
    takes="function",
    check=check_error_ratio,
    hints=[
        "Add up the errors in the window, and the requests in the window. Then divide once.",
        "`table.rolling(window)` gives NaN until it has a whole window. Its `min_periods` changes that.",
        "Begin with `sums = table.rolling(window, min_periods=1).sum()`. In pandas, 0 / 0 is already NaN.",
    ],
)
