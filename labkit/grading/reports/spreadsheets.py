"""grades.csv, and the files that Canvas and Moodle import."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from labkit.grading.results import Results, number


def grades_csv(results: Results) -> bytes:
    header = ["student", "lab", "score", "max_score", "status", "name", "late"]
    header += ["exercises_passed", "predictions_made", "predictions_right", "file", "notes"]
    lines: list[Sequence[object]] = [header]
    for standing in results.standings:
        student = standing.student
        for row in standing.rows:
            counts = [
                sum(mark.passed for mark in row.exercises),
                sum(mark.said is not None and not mark.free_text for mark in row.predictions),
                sum(bool(mark.right) for mark in row.predictions),
            ]
            notes = list(dict.fromkeys(standing.concerns(row) + row.notes[:10]))
            lines.append([
                as_text(student.id), row.lab, number(row.score), number(row.max_score), row.status,
                as_text(student.name), "late" if student.late else "",
                *([""] * 3 if row.score is None else counts),
                as_text(row.file), as_text(" | ".join(notes)),
            ])  # fmt: skip
    return encoded(lines)


def as_text(value: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) or value[:1] == "\t" else value


def encoded(lines: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(lines)
    return text.getvalue().encode()


def canvas_points(results: Results) -> float | None:
    """What canvas.csv is out of. None if the title names an assignment whose points only Canvas knows."""
    if results.points:
        return results.points
    if re.search(r"\s\(\d+\)$", results.title):
        return None
    # Without required labs each student has their own maximum, and one column needs one scale.
    return sum(results.labs[lab].max_score for lab in results.required) if results.required else 100


def canvas_csv(results: Results) -> bytes:
    """Canvas matches by ID, then by login, then by name. A blank would erase a grade, so it has no row."""
    points = canvas_points(results)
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
    return encoded(lines)
