"""What it takes for time to pass on agentgateway, whose clock cannot be moved."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from stack.support.durations import seconds_in
from stack.support.errors import StackError
from stack.support.sections import every_section

MAX_WAIT_S = 3600
_STEP_S = 0.25


class _Bucket(NamedTuple):
    size: int
    per_fill: int
    interval_s: float

    def is_full_after(self, seconds: float) -> bool:
        return seconds // self.interval_s * self.per_fill >= self.size


class RealTime:
    """Made when a config has loaded, which is when its buckets are full and their periods begin."""

    def __init__(self, config: Any) -> None:
        found = [section for _, section in every_section(config)]
        self._checks_tokens = any(section.get("jwtAuth") for section in found)
        self._buckets = []
        for section in found:
            with suppress(KeyError, TypeError, ValueError):
                size, per_fill = section.get("maxTokens", 0), section.get("tokensPerFill", 0)
                self._buckets.append(_Bucket(size, per_fill, seconds_in(section["fillInterval"])))
        self.begin()

    def begin(self) -> None:
        self._began, self._advanced = time.monotonic(), 0.0

    def advance(self, seconds: float, frozen: bool, refill: Callable[[], None]) -> float:
        """Returns how long it waited."""
        self._advanced += seconds
        if (frozen or not self._checks_tokens) and all(one.is_full_after(seconds) for one in self._buckets):
            # The wait would only fill every bucket, and a reload does that at once.
            if self._buckets:
                refill()
            return 0
        if frozen:
            # A check stops a millisecond before a refill, which no real wait can do. Nothing changes
            # between two refills, so it is enough to wait for the last one that the clock has passed.
            filling = (one.interval_s for one in self._buckets if one.per_fill)
            last_refill = max((self._advanced // interval * interval for interval in filling), default=0)
            seconds = max(self._began + last_refill - time.monotonic(), 0)
        _wait(seconds)
        return seconds


def _wait(seconds: float) -> None:
    from tqdm import trange

    if seconds > MAX_WAIT_S:
        raise StackError(f"agentgateway's clock cannot be moved, and {seconds:,.0f} s is too long to wait.")
    end, label = time.monotonic() + seconds, f"Waiting {seconds:.0f} s for agentgateway's clock"
    shown = seconds >= 1 and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    steps = math.ceil(seconds / _STEP_S)
    for _ in trange(steps, desc=label, bar_format="{l_bar}{bar:30}|", leave=False, disable=not shown):
        time.sleep(min(max(end - time.monotonic(), 0), _STEP_S))
