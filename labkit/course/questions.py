"""The kinds of prediction. None holds its answer: `observe` reads the truth from what the stack did."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from labkit.errors import LabError
from labkit.views import View, stacked
from labkit.views.diff import changed_fields

MAX_SENTENCE = 2000


@dataclass(frozen=True)
class Option:
    key: str
    label: str
    note: str = ""  # Shown only to a learner who got this option wrong: it corrects the mistake.


class Other(str):
    """What `observe` returns for an outcome that the question does not offer: a description of it."""


@dataclass(frozen=True, kw_only=True)
class Question:
    id: str
    prompt: str
    # Both take the evidence that the notebook passes to `lab.reveal`.
    observe: Callable[..., Any]
    show: Callable[..., View]
    explanation: str
    points: int = 1

    def parse(self, raw: Any) -> Any:
        """An answer in its one stored form, from a widget or a file. An impossible one raises."""
        raise NotImplementedError

    def truth(self, *evidence: Any) -> Any:
        """What happened, in the stored form of an answer, or as text if no answer fits."""
        observed = self.observe(*evidence)
        return str(observed) if isinstance(observed, Other) else self._as_answer(observed)

    def offers(self, truth: Any) -> bool:
        """Whether this outcome could have been predicted. A changed request may give one that could not."""
        return not isinstance(truth, str)

    def describe(self, answer: Any) -> str:
        return self._describe(answer) if self.offers(answer) else str(answer)

    def matches(self, answer: Any, truth: Any) -> bool:
        return self.offers(truth) and self._matches(answer, truth)

    def misconceptions(self, answer: Any, truth: Any) -> list[str]:
        """What to tell someone who predicted `answer` when `truth` happened."""
        return self._misconceptions(answer, truth) if self.offers(truth) else []

    def _as_answer(self, observed: Any) -> Any:
        return observed

    def _describe(self, answer: Any) -> str:
        return str(answer)

    def _matches(self, answer: Any, truth: Any) -> bool:
        return bool(answer == truth)

    def _misconceptions(self, answer: Any, truth: Any) -> list[str]:
        return []

    def _impossible(self, raw: Any, remedy: str) -> LabError:
        return LabError(f"{repr(raw)[:80]} is not a possible answer to {self.id!r}. {remedy}")


@dataclass(frozen=True, kw_only=True)
class WithOptions(Question):
    options: Sequence[Option]

    def _key(self, raw: Any) -> str:
        for option in self.options:
            if _normalised(raw) in (_normalised(option.key), _normalised(option.label)):
                return option.key
        raise self._impossible(raw, f"Choose from: {', '.join(option.key for option in self.options)}.")

    def _keys(self, raw: Any) -> list[str]:
        items = raw if isinstance(raw, list | tuple | set) else re.split(r"[,;]", _normalised(raw))
        return [self._key(item) for item in items if item != ""]

    def _label(self, key: str) -> str:
        return next((option.label.replace("`", "") for option in self.options if option.key == key), key)


@dataclass(frozen=True, kw_only=True)
class Choice(WithOptions):
    def parse(self, raw: Any) -> str:
        return self._key(raw)

    def offers(self, truth: Any) -> bool:
        return any(option.key == truth for option in self.options)

    def _as_answer(self, observed: Any) -> str:
        return str(observed)

    def _describe(self, answer: str) -> str:
        return self._label(answer)

    def _misconceptions(self, answer: str, truth: str) -> list[str]:
        return [option.note for option in self.options if option.key == answer != truth and option.note]


@dataclass(frozen=True, kw_only=True)
class Several(WithOptions):
    def parse(self, raw: Any) -> list[str]:
        return self._in_order(self._keys(raw))

    def _as_answer(self, observed: Any) -> list[str]:
        keys = list(observed)
        listed = self._in_order(keys)
        return listed + sorted({str(key) for key in keys if key not in listed})

    def _describe(self, answer: list[str]) -> str:
        return "\n".join(f"• {self._label(key)}" for key in answer) or "None of them"

    def _misconceptions(self, answer: list[str], truth: list[str]) -> list[str]:
        return [
            f"{'Ticked' if option.key in answer else 'Missed'} “{option.label}”. {option.note}"
            for option in self.options
            if (option.key in answer) != (option.key in truth) and option.note
        ]

    def _in_order(self, keys: Sequence[str]) -> list[str]:
        return [option.key for option in self.options if option.key in keys]


@dataclass(frozen=True, kw_only=True)
class Fields(Several):
    """Which fields differ between the two JSON documents that `observe` returns, as in `skills[].id`."""

    def _as_answer(self, observed: Any) -> list[str]:
        changed = changed_fields(*observed)
        keys = [option.key for option in self.options]
        return [key for key in keys if any(re.match(rf"{re.escape(key)}($|[.\[])", path) for path in changed)]


@dataclass(frozen=True, kw_only=True)
class Order(WithOptions):
    def parse(self, raw: Any) -> list[str]:
        keys = self._keys(raw)
        if sorted(keys) != sorted(every := [option.key for option in self.options]):
            raise self._impossible(raw, f"Use each of these once: {', '.join(every)}.")
        return keys

    def _as_answer(self, observed: Any) -> list[str]:
        return [str(key) for key in observed]

    def _describe(self, answer: list[str]) -> str:
        return "\n".join(f"{place}. {self._label(key)}" for place, key in enumerate(answer, 1))

    def _misconceptions(self, answer: list[str], truth: list[str]) -> list[str]:
        misplaced = {ours for ours, theirs in zip(answer, truth, strict=False) if ours != theirs}
        return [option.note for option in self.options if option.key in misplaced and option.note]


@dataclass(frozen=True, kw_only=True)
class Number(Question):
    unit: str = ""
    tolerance: float = 0
    whole: bool = True
    at_most: float | None = None  # A bound that the prompt states, such as the number of requests sent.
    notes: Mapping[float, str] = field(default_factory=dict)  # For particular wrong numbers.
    too_low: str = ""
    too_high: str = ""

    def parse(self, raw: Any) -> float:
        try:
            number = float(str(raw).strip().removesuffix(self.unit))
        except ValueError:
            number = math.nan
        if not 0 <= number < 1e15 or (self.whole and not number.is_integer()):
            kind = "a whole number, such as 12" if self.whole else "a number, such as 1.5"
            raise self._impossible(raw, f"Give {kind}, that is not negative.")
        if self.at_most is not None and number > self.at_most:
            raise self._impossible(raw, f"It cannot be more than {self._describe(self.at_most)}.")
        return self._as_answer(number)

    def _as_answer(self, observed: Any) -> float:
        number = float(observed)
        return int(number) if number.is_integer() else number

    def _describe(self, answer: float) -> str:
        unit = re.sub(r"(?<=\w\w)s$", "", self.unit) if answer == 1 else self.unit  # 1 call, but 1 ms.
        return f"{answer:.10g} {unit}".strip()

    def _matches(self, answer: float, truth: float) -> bool:
        return abs(answer - truth) <= self.tolerance

    def _misconceptions(self, answer: float, truth: float) -> list[str]:
        note = self.notes.get(answer) or (self.too_low if answer < truth else self.too_high)
        return [note] if note and not self.matches(answer, truth) else []


@dataclass(frozen=True, kw_only=True)
class Sentence(Question):
    """It is kept for the instructor to read, and is never marked. Its reveal shows one way to answer."""

    observe: Callable[..., Any] = lambda: None
    show: Callable[..., View] = lambda: stacked([])
    points: int = 0

    def parse(self, raw: Any) -> str:
        if not isinstance(raw, str) or not 0 < len(raw.strip()) <= MAX_SENTENCE:
            raise self._impossible(raw, f"Write a sentence of up to {MAX_SENTENCE} characters.")
        return raw.strip()

    def _matches(self, answer: str, truth: None) -> bool:
        return True


def _normalised(value: Any) -> str:
    # YAML reads a bare yes or no as a boolean.
    word = {True: "yes", False: "no"}[value] if isinstance(value, bool) else str(value)
    return " ".join(word.replace("`", "").split()).casefold()
