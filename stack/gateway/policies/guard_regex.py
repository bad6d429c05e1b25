"""The `regex` prompt guard. It matches spelling, never meaning."""

import asyncio
import time
from collections.abc import Iterator
from typing import Literal

from stack.gateway.backends.model_apis import Text
from stack.gateway.exchange import processing_failed
from stack.gateway.policies import pii
from stack.gateway.schema import Regex, Section

# Finding one match takes linear time, but finding them all can take longer, and each phone number is slow.
TIME_LIMIT_S = 10
_TURN_S = 0.01


class RegexRule(Section):
    one_of = ("pattern", "builtin")
    pattern: Regex | None = None
    builtin: pii.Builtin | None = None

    @property
    def mask(self) -> str:
        return pii.MASKS[self.builtin] if self.builtin else "<masked>"

    def candidates(self, text: str) -> Iterator[tuple[int, int] | None]:
        """The span of each match, and None for each near miss."""
        for found in (self.pattern or pii.SHAPES[str(self.builtin)]).finditer(text):
            yield found.span() if self.builtin != "phoneNumber" or pii.is_phone_number(found[0]) else None


class RegexGuard(Section):
    action: Literal["mask", "reject"] = "mask"
    rules: list[RegexRule]

    async def check(self, texts: list[Text]) -> str:
        action, pace = "Allow", _Pace()
        for text in texts:
            for rule in self.rules:
                value, kept, position = text.value, [], 0
                for span in rule.candidates(value):
                    if span and self.action == "reject":
                        return "Reject"
                    if span and span[0] < span[1]:
                        kept += [value[position : span[0]], rule.mask]
                        position = span[1]
                    await pace.let_others_run()
                if kept:
                    action, text.value = "Mask", "".join(kept) + value[position:]
                await pace.let_others_run()
        return action


class _Pace:
    def __init__(self) -> None:
        self._started = self._turn_started = time.monotonic()

    async def let_others_run(self) -> None:
        if (now := time.monotonic()) - self._turn_started > _TURN_S:
            if now - self._started > TIME_LIMIT_S:
                raise processing_failed("prompt guard failed")
            await asyncio.sleep(0)
            self._turn_started = time.monotonic()
