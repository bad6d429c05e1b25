"""Finds the student whom an instructor means by a name or a number."""

import difflib
from collections import defaultdict
from collections.abc import Iterable

from labkit.errors import LabError
from labkit.grading.marks import Student
from labkit.grading.text import comparable


class NoSuchStudent(LabError):
    pass


def names_of(student: Student) -> list[str]:
    """The names that a roster may use for this student."""
    return [comparable(n) for n in (student.id, student.name, *student.lms_ids.values()) if n]


class Names:
    def __init__(self, students: Iterable[Student]) -> None:
        self._by_id = {student.id: student for student in students}
        self._called: dict[str, set[str]] = defaultdict(set)
        for student in self._by_id.values():
            for name in (
                *names_of(student),
                *map(comparable, [student.roster_id or student.id, *student.former_names]),
            ):
                self._called[name].add(student.id)

    def find(self, name: str) -> Student:
        first, *others = [name] if name in self._by_id else sorted(self._called.get(comparable(name), [""]))
        if others:
            raise LabError(f"{name} could be {first} or {others[0]}. Write one of those.")
        if first:
            return self._by_id[first]
        close = difflib.get_close_matches(comparable(name), self._called, n=1)
        remedy = f"Did you mean {min(self._called[close[0]])!r}?" if close else "grades.csv has the names."
        raise NoSuchStudent(f"There is no student {name!r}. {remedy}")
