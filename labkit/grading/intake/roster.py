"""A roster says who should have handed in, and which id each student was told to use in a lab."""

from collections import defaultdict
from pathlib import Path

from labkit.errors import LabError
from labkit.grading.intake.files import tidy
from labkit.grading.intake.students import Submission
from labkit.grading.marks import Student
from labkit.grading.names import names_of
from labkit.grading.tables import column, read_table
from labkit.grading.text import comparable, spaced


def with_roster(submissions: list[Submission], path: Path) -> tuple[list[Submission], list[str]]:
    """The class, with those who handed in nothing, and the ids of those who are not on the roster."""
    header, *rows = read_table(
        path,
        lambda table: len(table) > 1 and None not in (column(table[0], "student"), column(table[0], "id")),
        "a roster: it needs rows under the columns `student` and `id`",
    )
    called: dict[str, set[str]] = defaultdict(set)
    for student in (submission.student for submission in submissions):
        for name in names_of(student):
            called[name].add(student.id)
    everyone, listed = {submission.student.id: submission for submission in submissions}, set()
    for row in rows:
        name, roster_id = (tidy(spaced(row[column(header, key) or 0])) for key in ("student", "id"))
        if not (name and roster_id):
            raise LabError(f"{path}: the row of {name or roster_id or row} needs both a student and an id.")
        key, *others = [name] if name in everyone else sorted(called.get(comparable(name), {name}))
        if others:
            raise LabError(f"{path}: {name} could be {key} or {others[0]}. Write one of those.")
        if key in listed:
            raise LabError(f"{path} lists {key} twice.")
        listed.add(key)
        found = everyone.setdefault(key, Submission(Student(id=name, name=name, absent=True)))
        found.student = found.student.model_copy(update={"roster_id": roster_id})
    return [everyone[key] for key in sorted(everyone)], sorted(everyone.keys() - listed)
