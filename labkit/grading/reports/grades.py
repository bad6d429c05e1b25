"""grades.csv, which has a row for each student and lab."""

from collections.abc import Sequence

from labkit.grading.marks import Row
from labkit.grading.results import Results
from labkit.grading.tables import as_text, encoded
from labkit.grading.text import number


def grades_csv(results: Results) -> bytes:
    header = ["student", "lab", "score", "max_score", "status", "name", "late"]
    header += ["exercises_passed", "predictions_made", "predictions_right", "file", "notes", "before_penalty"]
    lines: list[Sequence[object]] = [header]
    for standing in results.standings:
        student = standing.student
        for row in standing.rows:
            counts = [
                sum(mark.passed for mark in row.exercises),
                sum(mark.said is not None and not mark.free_text for mark in row.predictions),
                sum(bool(mark.right) for mark in row.predictions),
            ]
            notes = list(dict.fromkeys([*standing.concerns(row), *_changes(row), *row.notes[:10]]))
            notes += [f"{name} is not marked yet." for name in row.unmarked]
            notes += [f"Lateness is not known: {standing.lateness.doubt}."] if standing.lateness.doubt else []
            lines.append([
                as_text(student.id), row.lab, number(standing.penalised(row.score)), number(row.max_score),
                row.status, as_text(student.name), "late" if standing.lateness.late else "",
                *([""] * 3 if row.score is None else counts),
                as_text(row.file), as_text(" | ".join(notes)), number(row.score),
            ])  # fmt: skip
    return encoded(lines)


def _changes(row: Row) -> list[str]:
    changes = {"The lab": row.change, **{mark.id: mark.change for mark in row.marks if mark.change}}
    return [
        f"{name} was adjusted from {number(change.before) or 'no score'} to {number(change.points)}."
        for name, change in changes.items()
        if change and change.points is not None
    ]
