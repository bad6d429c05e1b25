"""The names that Canvas and Moodle give to the files in a download."""

import re
from collections.abc import Collection

from labkit.grading.intake.files import File
from labkit.grading.results import Student

# The default group, for students who are in no other, has no number.
_MOODLE = re.compile(
    r"(?P<name>.+?)(_(?P<id>\d+))?_assignsubmission_(file|onlinetext)(_(?P<file>.*))?", re.DOTALL
)
_CANVAS_FILE = r"((?P<attachment>\d+)_(?P<file>.+)|(?P<page>(text|link)\.html))"
# Canvas keeps the vowel signs of scripts such as Devanagari and Thai, which Python's \w leaves out.
_CANVAS = re.compile(
    rf"(?P<name>[-\w\x80-\U0010ffff]+?)(?P<late>_LATE|_late)?_(?P<id>\d+)_{_CANVAS_FILE}", re.DOTALL
)
_CANVAS_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]+)_{_CANVAS_FILE}")


def named_by_lms(file: File, labs: Collection[str]) -> tuple[Student, File] | None:
    """Whose file it is, and the file under the name that they gave it."""
    top, *rest = file.path.parts
    if found := _MOODLE.fullmatch(top):
        # Nobody knows their participant number, so checks are told the name.
        name, number = found["name"], found["id"] or "0"
        student = Student(id=f"{name}_{number}", name=name, roster_id=name, moodle_id=number)
        return student, file.at(*filter(None, [found["file"], *rest]))
    if rest:
        return None
    if found := _CANVAS_ANONYMOUS.fullmatch(top):
        name = f"anon_{found['id']}"
        student = Student(id=name, name=name, roster_id=found["id"], late=bool(found["late"]))
    elif found := _CANVAS.fullmatch(top):
        name, number = found["name"], found["id"]
        if f"{number}.{found['attachment']}" in labs:  # name_5_3_a2a.ipynb is not from Canvas's user 5.
            return None
        student = Student(
            id=f"{name}_{number}", name=name, roster_id=number, canvas_id=number, late=bool(found["late"])
        )
    else:
        return None
    return student, file.at(found["file"] or found["page"])


def is_download(files: list[File], labs: Collection[str]) -> bool:
    """Beyond doubt: one student's own file names can happen to look like Canvas's."""
    students = [found[0] for file in files if (found := named_by_lms(file, labs))]
    return any(student.moodle_id for student in students) or len({student.name for student in students}) > 1
