"""The `regex` prompt guard. It matches spelling, never meaning."""

import asyncio
import itertools
import time
from collections.abc import Iterator
from typing import Literal

from stack.gateway.exchange import processing_failed
from stack.gateway.policies import pii
from stack.gateway.policies.guard_text import Text
from stack.gateway.schema import Regex, Section

# Finding one match takes linear time, but finding them all can take longer, and each phone number is slow.
TIME_LIMIT_S = 10
_SHORT_TEXT = 16_000


class RegexRule(Section):
    one_of = ("pattern", "builtin")
    pattern: Regex | None = None
    builtin: pii.Builtin | None = None

    @property
    def mask(self) -> str:
        return pii.MASKS[self.builtin] if self.builtin else "<masked>"

    def matches(self, text: str, deadline: float) -> Iterator[tuple[int, int]]:
        _check(deadline)
        for found in (self.pattern or pii.SHAPES[str(self.builtin)]).finditer(text):
            _check(deadline)
            if self.builtin != "phoneNumber" or pii.is_phone_number(found[0]):
                yield found.span()


class RegexGuard(Section):
    action: Literal["mask", "reject"] = "mask"
    rules: list[RegexRule]

    async def check(self, texts: list[Text]) -> str:
        # Each piece has a cost of its own, however short it is.
        if sum(len(text.value) + 100 for text in texts) < _SHORT_TEXT:
            return self._scan(texts)
        return await asyncio.to_thread(self._scan, texts)  # So that other requests do not wait for this one.

    def _scan(self, texts: list[Text]) -> str:
        action, deadline = "Allow", time.monotonic() + TIME_LIMIT_S
        for text, rule in itertools.product(texts, self.rules):
            value, kept, position = text.value, [], 0
            for start, end in rule.matches(value, deadline):
                if self.action == "reject":
                    return "Reject"
                if start < end:
                    kept += [value[position:start], rule.mask]
                    position = end
            if kept:
                action, text.value = "Mask", "".join(kept) + value[position:]
        return action


def _check(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise processing_failed("prompt guard failed")
