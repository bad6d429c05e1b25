"""grades.csv, which has a row for each student and lab."""

from collections.abc import Sequence

from labkit.grading.results import Results
from labkit.grading.tables import as_text, encoded
from labkit.grading.text import number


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
