"""Generated traffic, and the scrapes that a gateway would give of it. No gateway served these requests."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple, Self


class Series(NamedTuple):
    listener: str
    status: str
    reason: str = "Upstream"


class Event(NamedTuple):
    name: str
    minutes: range
    deserves_a_page: bool = False


ANSWERED = Series("llm", "200")
MODEL_ERROR = Series("llm", "500")
OVERLOADED = Series("llm", "503")
UNREACHABLE = Series("llm", "503", "UpstreamFailure")
LIMITED = Series("llm", "429", "RateLimit")
TASKS = Series("a2a", "200")
AGENT_DOWN = Series("a2a", "503", "UpstreamFailure")


def is_error(series: Series) -> bool:
    return series.listener == "llm" and series.status.startswith("5")


@dataclass
class Replay:
    """`added[m]` is what each series gained in minute m. `added[0]` is what the first scrape reads."""

    added: list[Counter[Series]]
    restarts: set[int] = field(default_factory=set)
    events: list[Event] = field(default_factory=list)

    def fail(self, start: int, minutes: int, share: float = 1, series: Series = MODEL_ERROR) -> Self:
        """Move this share of the answered model calls to another series. Their tasks are still HTTP 200."""
        for added in self.added[start : start + minutes]:
            moved = round(added[ANSWERED] * share)
            added[ANSWERED] -= moved
            added[series] += moved
        return self

    def restart(self, minute: int) -> Self:
        """The gateway restarts as this minute begins, so no request goes uncounted."""
        self.restarts.add(minute)
        return self

    def scrapes(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        totals: Counter[Series] = Counter()
        for minute, added in enumerate(self.added):
            # Adding counters drops the zeros, just as a gateway has no series before its first event.
            totals = (Counter() if minute in self.restarts else totals) + added
            rows += [{"minute": minute, **series._asdict(), "value": n} for series, n in totals.items()]
        return rows

    def counts(self) -> list[dict[str, int]]:
        """What happened on the model listener. It comes from the traffic, and not from the scrapes."""
        return [
            {
                "requests": sum(n for series, n in added.items() if series.listener == "llm"),
                "errors": sum(n for series, n in added.items() if is_error(series)),
            }
            for added in [Counter[Series](), *self.added[1:]]
        ]

    def ratios(self, window: int) -> list[float | None]:
        return ratios(self.counts(), window)


def window_sums(counts: list[dict[str, int]], column: str, window: int) -> list[int]:
    values = [row[column] for row in counts]
    return [sum(values[max(0, end - window) : end]) for end in range(1, len(values) + 1)]


def ratios(counts: list[dict[str, int]], window: int) -> list[float | None]:
    sums = zip(window_sums(counts, "errors", window), window_sums(counts, "requests", window), strict=True)
    return [errors / requests if requests else None for errors, requests in sums]


def healthy(calls: Iterable[int]) -> Replay:
    """So many model calls in each minute from 1 on, through a gateway that has been up for days."""
    before = Counter({ANSWERED: 80_000, TASKS: 40_000})
    return Replay([before, *(Counter({ANSWERED: n, TASKS: (n + 1) // 2}) for n in calls)])


def steady(minutes: int, calls: int = 60) -> Replay:
    return healthy([calls] * minutes)


def uneven(random: Random, calls: Iterable[int]) -> Replay:
    """Each minute is within a fifth of `calls`. In a busy one, a single call sometimes fails."""
    replay = healthy(round(n * random.uniform(0.8, 1.2)) for n in calls)
    replay.added[0][OVERLOADED] = random.randint(100, 300)
    for added in replay.added[1::3]:  # These alone never make three errors in five minutes.
        if added[ANSWERED] >= 40 and random.random() < 0.3:
            added.update({ANSWERED: -1, OVERLOADED: 1})
    return replay


def day() -> Replay:
    """The same day for everyone. Minute 0 is midnight."""
    night = [int(minute % 20 == 0) for minute in range(1, 6 * 60)]
    replay = uneven(Random(72), night + [60] * (18 * 60))
    replay.events = [
        Event("Two calls fail at night", range(180, 201)),
        Event("A blip: every call fails for 3 minutes", range(510, 513)),
        Event("An outage: 90% fail for 40 minutes", range(720, 760), deserves_a_page=True),
        Event("The gateway restarts", range(960, 961)),
        Event("5% fail for two hours", range(1140, 1260)),
    ]
    at_night, blip, outage, restart, slow = (event.minutes for event in replay.events)
    for minutes, share, series in (
        (at_night, 1, OVERLOADED),
        (blip, 1, UNREACHABLE),
        (outage, 0.9, MODEL_ERROR),
        (slow, 0.05, OVERLOADED),
    ):
        replay.fail(minutes.start, len(minutes), share, series)
    return replay.restart(restart.start)
