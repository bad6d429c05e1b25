"""Times as rubrics and each language's Moodle write them."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from babel.dates import format_datetime

from labkit.grading.times import read_time

EVENING = datetime(2027, 2, 1, 23, 59)


@pytest.mark.parametrize(
    "written",
    [
        "2027-02-01 23:59", "2027-02-01T23:59:42.5", "2027/02/01 23:59", "1 Feb 2027 11:59pm",
        "February 1, 2027 at 11:59 p.m.", "Monday, 1 February 2027, 11:59\u202fPM", "01.02.2027 23:59",
        "Montag, 1. Februar 2027, 23:59",
        "lundi 1 février 2027 à 23h59", "maanantaina 1. helmikuuta 2027, 23.59",
        "lunes, 1 de febrero de 2027, 11:59 p. m.", "2027年 02月 1日(月曜日) 23:59",
    ],
)  # fmt: skip
def test_one_time_in_many_spellings(written):
    assert read_time(written) == EVENING


def test_offsets_noon_midnight_and_whole_days():
    assert (
        read_time("2027-02-02 00:59 +01:00")
        == read_time("2027-02-01 23:59 UTC")
        == EVENING.replace(tzinfo=UTC)
    )
    assert [read_time(f"1 Feb 2027 12:05 {half}").hour for half in ("AM", "PM")] == [0, 12]
    assert read_time("2027-02-01", whole_day=True) == read_time("1 February 2027", whole_day=True) == EVENING
    assert read_time("13/2/2027 9:00") == read_time("2/13/2027 9:00") == datetime(2027, 2, 13, 9)


def test_the_weekday_tells_czech_from_croatian():
    assert read_time("pondělí, 1. listopadu 2027, 10:00").month == 11
    assert read_time("petak, 1. listopada 2027., 10:00").month == 10


@pytest.mark.parametrize(
    "written",
    ["1/2/2027 23:59", "1/2/27 23:59", "2027-02-01", "2027-02-30 10:00", "2027-02-01 25:00", "soon", "",
     "2027-02-01 23:59 CET", "Tuesday, 1 February 2027, 11:59 PM", "1 February 2570, 10:00"],
)  # fmt: skip
def test_a_time_without_one_meaning_is_refused(written):
    with pytest.raises(ValueError, match="one meaning"):
        read_time(written)


@pytest.mark.parametrize(
    "language", ["en", "de", "fr", "es", "pt", "it", "nl", "pl", "ru", "el", "tr", "vi", "ar", "ko"]
)
def test_any_time_of_the_year_comes_back(language):
    draw = random.Random(language)
    for _ in range(25):
        time = EVENING + timedelta(minutes=draw.randrange(10**6))
        pattern = draw.choice(["EEEE, d MMMM y, HH:mm", "EEEE, d MMMM y, h:mm a"])
        assert read_time(format_datetime(time, pattern, locale=language)) == time
