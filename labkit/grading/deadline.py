"""Who is late, and what that costs. Times come from the LMS or the instructor, never from a student."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel

from labkit.errors import LabError
from labkit.grading.marks import Student
from labkit.grading.names import Names
from labkit.grading.text import listed, number
from labkit.grading.times import read_time, shown


class Lateness(BaseModel, frozen=True):
    late: bool = False
    percent: float = 0  # Of the mark that was earned.
    account: str = ""  # The times that decided it. The student sees this.
    doubt: str = ""  # Why the penalty cannot be worked out. It holds the total back.


class Deadline(BaseModel, frozen=True):
    due: datetime | None = None
    percent: float = 0
    per: Literal["day", "hour"] | None = None  # Each one that has begun costs `percent`.
    most: float = 100
    grace_minutes: float = 0
    # By the names that the rubric uses.
    extensions: dict[str, datetime] = {}
    handed_in: dict[str, datetime] = {}

    def applied_to(self, students: Sequence[Student]) -> dict[str, Lateness]:
        names = Names(students if self.extensions or self.handed_in else [])
        extensions, times = _by_student(self.extensions, names), _by_student(self.handed_in, names)
        return {one.id: self._lateness(one, extensions.get(one.id), times.get(one.id)) for one in students}

    def warnings(self, students: Sequence[Student]) -> list[str]:
        """A name that matches nobody is no error, because that student may not have handed in yet."""
        names, found = Names(students), []
        for key, written in (("extensions", self.extensions), ("handed_in", self.handed_in)):
            for name in written:
                try:
                    names.find(name)
                except LabError as error:
                    found.append(f"A name under `{key}` in the rubric is not used. {error}")
        timed = _by_student(self.handed_in, names)
        untimed = [
            one.id
            for one in students
            if not (
                one.absent or one.lms_ids or one.handed_in or one.id in timed or one.id.startswith("anon_")
            )
        ]
        if untimed and (self.due or self.percent):
            found.append(
                f"No LMS says when {listed(untimed)} handed in, so they count as on time. "
                "Give the time of any who were late under `handed_in` in the rubric."
            )
        return found

    def _lateness(self, student: Student, extension: datetime | None, time: datetime | None) -> Lateness:
        if student.absent or not (self.due or self.percent or extension):
            return Lateness(late=student.late)
        try:
            time = time or (read_time(student.handed_in) if student.handed_in else None)
            granted = read_time(student.extension) if student.extension else None
        except ValueError as error:
            return self._unsure(f"{error}. Download the worksheet again, and do not save it in a spreadsheet")
        if granted and not extension and (not self.due or granted > _on_the_clock_of(granted, self.due)):
            extension = granted
        if time and (due := extension or self.due):
            if time.tzinfo and not due.tzinfo:
                return self._unsure("`due` and `extensions` need an offset, as in 2027-02-01 23:59 +01:00")
            return self._by_the_clock(time, _on_the_clock_of(time, due), extended=bool(extension))
        if student.late:
            return self._by_the_late_mark(extension)
        if time:
            return self._unsure("the rubric has a late penalty and no `due`")
        if student.moodle_id:
            return self._unsure("no worksheet gives the time of this upload. Give --moodle a new one")
        return Lateness()

    def _by_the_clock(self, time: datetime, due: datetime, extended: bool) -> Lateness:
        account = f"Handed in {shown(time)}. {'Extended to' if extended else 'Due'} {shown(due)}."
        if time - due <= timedelta(minutes=self.grace_minutes):
            return Lateness(account=account)
        if not self.per:
            return Lateness(late=True, percent=min(self.percent, self.most), account=account)
        begun = math.ceil((time - due) / timedelta(**{f"{self.per}s": 1}))
        account += f" That counts as {begun} {self.per}{'s' * (begun > 1)}, at {number(self.percent)}% each."
        account += f" The most is {number(self.most)}%." if begun * self.percent > self.most else ""
        return Lateness(late=True, percent=min(begun * self.percent, self.most), account=account)

    def _by_the_late_mark(self, extension: datetime | None) -> Lateness:
        if extension:
            return Lateness(account=f"Extended to {shown(extension)}.")
        if self.per and self.percent < self.most:
            cause = "Canvas says LATE and gives no time. Put it under `handed_in` in the rubric, with a `due`"
            return Lateness(late=True, doubt=cause)
        return Lateness(late=True, percent=min(self.percent, self.most), account="Canvas marks it as late.")

    def _unsure(self, cause: str) -> Lateness:
        return Lateness(doubt=cause if self.percent else "")


def _on_the_clock_of(time: datetime, due: datetime) -> datetime:
    """Moodle's times have no offset. They are on the instructor's clock, and so is the rubric."""
    return due if time.tzinfo else due.replace(tzinfo=None)


def _by_student(written: Mapping[str, datetime], names: Names) -> dict[str, datetime]:
    found = {}
    for name, time in written.items():
        with suppress(LabError):  # `warnings` names it.
            found[names.find(name).id] = time
    return found
