"""Cleans, compares and formats the names and numbers that reports show."""

import re
import unicodedata
from collections.abc import Sequence

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")
_INVISIBLE = str.maketrans("", "", "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff")


def readable(text: str) -> str:
    """Replaces the characters that control a terminal, or cannot be written as UTF-8 or XML."""
    return _UNPRINTABLE.sub("\ufffd", text)


def spaced(text: str) -> str:
    """Leaves plain single spaces. Text from a web page has other kinds, and invisible ones."""
    return " ".join(text.translate(_INVISIBLE).split())


def comparable(name: str) -> str:
    """Gives one form for spellings that look alike. Moodle writes an underscore as a space."""
    return spaced(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").replace("\u2019", "'"))


def listed(names: Sequence[str], most: int = 5, count: int | None = None) -> str:
    """Gives `a, b and 3 more`. Pass `count` if `names` is only the start of a longer list."""
    shown, others = ", ".join(names[:most]), (count or len(names)) - most
    return f"{shown} and {others:,} more" if others > 0 else shown


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")
