"""The `regex` prompt guard. It matches spelling, never meaning."""

import asyncio
import itertools
import time
from collections.abc import Iterator
from typing import Any, Literal

from stack.gateway.exchange import processing_failed
from stack.gateway.policies import pii
from stack.gateway.policies.guard_text import Texts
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

    def matches(self, text: str) -> Iterator[tuple[int, int] | None]:
        """Where each match is. None stands for a candidate that was looked at and is no match."""
        return pii.find(self.builtin, text) if self.builtin else _spans(self.pattern, text)


def _spans(pattern: Any, text: str) -> Iterator[tuple[int, int]]:
    return (found.span() for found in pattern.finditer(text))


class _Found(Exception):
    """Ends the scan of a guard that rejects."""


class RegexGuard(Section):
    action: Literal["mask", "reject"] = "mask"
    rules: list[RegexRule]

    async def check(self, texts: Texts) -> str:
        sizes = []

        def measure(text: str) -> str:
            sizes.append(len(text) + 100)  # Each piece has a cost of its own, however short it is.
            return text

        texts.edit(measure)
        if sum(sizes) < _SHORT_TEXT:
            return self._scan(texts)
        return await asyncio.to_thread(self._scan, texts)  # So that other requests do not wait for this one.

    def _scan(self, texts: Texts) -> str:
        action, deadline = "Allow", time.monotonic() + TIME_LIMIT_S

        def apply_rules(text: str) -> str:
            nonlocal action
            for rule in self.rules:
                spans = []
                for span in itertools.chain([None], rule.matches(text)):
                    if time.monotonic() > deadline:
                        raise processing_failed("prompt guard failed")
                    if span and self.action == "reject":
                        raise _Found
                    if span and span[0] < span[1]:
                        spans.append(span)
                if spans:
                    action, text = "Mask", _masked(text, spans, rule.mask)
            return text

        try:
            texts.edit(apply_rules)
        except _Found:
            return "Reject"
        return action


def _masked(text: str, spans: list[tuple[int, int]], mask: str) -> str:
    """Matches that overlap get one mask."""
    kept, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            kept += [text[position:start], mask]
        position = max(position, end)
    return "".join(kept) + text[position:]
