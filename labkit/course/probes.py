"""Probes, and values to probe with, that many checks share."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from labkit.course.routes import document_of
from labkit.course.trial import Trial
from stack.launcher import Stack

TICK_S = 1 / 1024  # About a millisecond. A power of two, so that sums with it are exact.
_QUOTED = re.compile(r""""([^"\\]+)"|'([^'\\]+)'""")


def probe_rate_limit(
    trial: Trial, stack: Stack, send: Callable[[], int], requests: int, seconds: int = 60
) -> None:
    """Expects exactly `requests` in each period of `seconds`. `send` makes one and returns its status.

    The stack needs `frozen_clock=True`, and a full bucket whose period has only now begun.
    """

    def expect(tried: str, wanted: int) -> None:
        status = send()
        trial.expect(status == wanted, tried, f"HTTP {status}", f"HTTP {wanted}")

    def use_up(when: str, too_few: str, too_many: str) -> None:
        trial.probe(too_few)
        for number in range(1, requests + 1):
            expect(f"Request {number}, {when}", 200)
        trial.probe(too_many)
        expect(f"Request {requests + 1}, {when}", 429)

    use_up("from a full bucket", "rate-admits-the-limit", "rate-refuses-one-more")
    trial.probe("rate-no-early-refill")
    stack.advance_clock(seconds - TICK_S)
    expect(f"One more request, a millisecond before {seconds} seconds have passed", 429)
    stack.advance_clock(TICK_S)
    use_up(f"once {seconds} seconds have passed", "rate-refills-on-time", "rate-refills-no-more")


def values_named_in(config: str) -> list[str]:
    """Every text value in a config that the gateway has accepted, and every quoted text inside one.

    No fresh name can find an extra origin, audience or subject that an answer allows. Trying these does.
    """
    texts = list(_texts(document_of(config)))
    quoted = [one or other for text in texts for one, other in _QUOTED.findall(text)]
    return list(dict.fromkeys([*texts, *quoted]))


def look_alikes(name: str, trial: Trial) -> list[str]:
    """Names that pass for `name` if it is matched by its start, its end or a part, or in any letter case."""
    return [name + trial.word(), trial.word() + name, name[:-1], name.swapcase()]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
