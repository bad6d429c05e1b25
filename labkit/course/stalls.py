"""Detects when the whole machine pauses. A timeout that fires then says nothing about an answer."""

import threading
import time
from typing import Self

STALL_S = 0.5
_TICK_S = 0.05


class StallWatch:
    """Within a `with` block, a thread wakes often and notes the longest time for which it could not."""

    def __init__(self) -> None:
        self.longest_s = 0.0
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, args=(_idle_time(),), daemon=True)

    @property
    def stalled(self) -> bool:
        return self.longest_s >= STALL_S

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self, before: float) -> None:
        done = False
        while not done:
            done, now = self._done.wait(_TICK_S), _idle_time()
            self.longest_s, before = max(self.longest_s, now - before), now


def _idle_time() -> float:
    # An answer that computes for long also keeps the thread waiting, and that is not a stall.
    return time.monotonic() - time.process_time()
