"""Canvas: the file names in its download, and the CSV file that its gradebook imports."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath

from labkit.grading.lms.base import Lms, Upload
from labkit.grading.marks import Student
from labkit.grading.results import Results
from labkit.grading.tables import as_text, encoded
from labkit.grading.text import number

_FILE = r"((?P<attachment>\d+)_(?P<file>.+)|(?P<page>(text|link)\.html))"
# Canvas keeps the vowel signs of scripts such as Devanagari and Thai, which Python's \w leaves out.
_NAMED = re.compile(rf"(?P<name>[-\w\x80-\U0010ffff]+?)(?P<late>_LATE|_late)?_(?P<id>\d+)_{_FILE}", re.DOTALL)
_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]+)_{_FILE}")


class Canvas(Lms):
    gradebook = "canvas.csv"

    def recognise(self, path: PurePosixPath, labs: Collection[str]) -> Upload | None:
        if len(path.parts) > 1:
            return None
        if found := _ANONYMOUS.fullmatch(path.name):
            name = f"anon_{found['id']}"
            student = Student(id=name, name=name, roster_id=found["id"], late=bool(found["late"]))
        elif found := _NAMED.fullmatch(path.name):
            name, user, late = found["name"], found["id"], bool(found["late"])
            if f"{user}.{found['attachment']}" in labs:  # name_5_3_a2a.ipynb is not from Canvas's user 5.
                return None
            student = Student(id=f"{name}_{user}", name=name, roster_id=user, canvas_id=user, late=late)
        else:
            return None
        return Upload(student, PurePosixPath(found["file"] or found["page"]))

    def export(self, results: Results, file_names: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
        """Canvas matches by ID, then login, then name. A blank would erase a grade, so it gets no row."""
        points = _points_possible(results)
        lines = [
            ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", as_text(results.title)],
            ["Points Possible", "", "", "", "", number(points)],
        ]
        for standing in results.standings:
            if (percent := standing.final_percent) is not None:
                name, canvas_id = standing.student.name, standing.student.canvas_id or ""
                login = "" if canvas_id else standing.student.roster_id or ""
                total = standing.score if results.points or results.required else percent
                mark = f"{number(percent)}%" if points is None else number(total)
                lines.append([as_text(name), canvas_id, "", as_text(login), "", mark])
        yield self.gradebook, encoded(lines)

    def notice(self, results: Results) -> str:
        """Canvas keeps the points of an assignment that exists, so the instructor has to compare the two."""
        if results.points:
            return ""
        if (points := _points_possible(results)) is None:
            return (
                "canvas.csv holds percentages, which Canvas scales to the assignment's points. "
                "To write points, set `points` in the rubric."
            )
        if not any(student.canvas_id for student in results.students):
            return ""
        return (
            f"canvas.csv is out of {number(points)}. "
            "If the assignment exists in Canvas with other points, set `points` in the rubric."
        )


def _points_possible(results: Results) -> float | None:
    """What canvas.csv is out of. None if the title names an assignment whose points only Canvas knows."""
    return None if re.search(r"\s\(\d+\)$", results.title) and not results.points else results.max_score
