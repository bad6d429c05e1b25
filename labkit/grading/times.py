"""Reads a time as a rubric or an LMS writes it. Moodle uses the instructor's language."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from functools import cache
from typing import NamedTuple

from labkit.grading.text import spaced

_ISO = re.compile(r"(\d{4}-\d\d-\d\d[t ]\d\d:\d\d[\d:.]*) ?(z|utc|[+-]\d\d(:?\d\d)?)?")
_CLOCK = re.compile(r"(?<![\d.])(\d\d?)(?:[:h](\d\d)(?::\d\d)?|\.(\d\d)(?=\D*$))")
_WORD = re.compile(r"[^\W\d]+")
_YEARS = range(2000, 2100)  # Some languages count years in another calendar.
_recent = ["en"]  # One worksheet is in one language, and loading each of the others is slow.


class _Language(NamedTuple):
    months: dict[str, int]
    weekdays: list[str]
    morning: set[str]
    afternoon: set[str]


def read_time(written: str, whole_day: bool = False) -> datetime:
    """To the minute, as Moodle gives it. With `whole_day`, a date alone means that day's last minute."""
    text = spaced(unicodedata.normalize("NFKC", written)).casefold()
    with suppress(ValueError):
        if iso := _ISO.fullmatch(text):
            zone = "z" if iso[2] == "utc" else iso[2] or ""
            return datetime.fromisoformat((iso[1] + zone).upper()).replace(second=0, microsecond=0)
        clock = _CLOCK.search(text)
        rest = text.replace(clock[0], " ") if clock else text
        for day, language in _dates(rest) if (clock or whole_day) and len(text) < 100 else []:
            hour, minute = (int(clock[1]), int(clock[2] or clock[3])) if clock else (23, 59)
            if clock and hour <= 12 and any(_has(rest, word) for word in language.afternoon):
                hour = hour % 12 + 12
            elif hour == 12 and any(_has(rest, word) for word in language.morning):
                hour = 0
            return datetime(day.year, day.month, day.day, hour, minute)
    raise ValueError(f"{written!r} is not a date and time that has one meaning, such as 2027-02-01 23:59")


def shown(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M %z}".strip()


def _dates(text: str) -> Iterator[tuple[date, _Language]]:
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    for code in _codes():
        language = _language(code)
        named = next((name for name in language.months if _has(text, name)), None)
        with suppress(ValueError):
            if len(numbers) == 3 and numbers[0] in _YEARS:
                day = date(*numbers)
            elif named:
                first, last = (int(digits) for digits in re.findall(r"\d+", text.replace(named, " ")))
                day = date(max(first, last), language.months[named], min(first, last))
            else:
                day = _day_and_month(text, *numbers) if len(numbers) == 3 else date.min
            # One word is two months in Czech and Croatian. The weekday shows which language this is.
            plain = set(_WORD.findall(text.replace(".", ""))) <= {named, "am", "pm", "at"}
            if day.year in _YEARS and (plain or _has(text, language.weekdays[day.weekday()])):
                _recent[:] = ["en", code]
                yield day, language
        if not _WORD.search(text):
            return


def _day_and_month(text: str, first: int, second: int, year: int) -> date:
    """1.2.2027 is in February everywhere. 1/2/2027 has two meanings."""
    if re.search(r"\d\. ?\d", text) or first > 12 or first == second:
        return date(year, second, first)
    return date(year, first, second) if second > 12 else date.min


def _has(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![^\W\d]){re.escape(name)}(?![^\W\d])", text) if name in text else False)


def _codes() -> Iterator[str]:
    from babel.localedata import locale_identifiers

    yield from list(_recent)
    yield from sorted(code for code in locale_identifiers() if len(code) == 2 or code == "sr_Latn")


@cache
def _language(code: str) -> _Language:
    from babel import Locale

    def plain(name: str) -> str:
        return spaced(unicodedata.normalize("NFKC", name)).casefold()

    locale = Locale.parse(code)
    widths = ("wide", "abbreviated") if code == "en" else ("wide",)
    months = {plain(name): n for width in widths for n, name in locale.months["format"][width].items()}

    def period(key: str) -> set[str]:
        names = {plain(locale.day_periods["format"]["abbreviated"].get(key, key)), key, f"{key[0]}.m."}
        return names | {re.sub(r"[. ]", "", name) for name in names}

    return _Language(
        dict(sorted(months.items(), key=lambda pair: -len(pair[0]))),
        [plain(locale.days["format"]["wide"][day]) for day in range(7)],
        period("am"),
        period("pm"),
    )
