"""What `labkit grade` prints."""

from collections.abc import Iterator

from labkit.grading.reports.lines import lines_of
from labkit.grading.results import Results, Row, number


def summary(results: Results) -> Iterator[str]:
    """One student's labs in detail, or a class's totals."""
    for standing in results.standings:
        alone = len(results.students) == 1
        total = f"{number(standing.score)} of {number(standing.max_score)} ({standing.percent or 0:.1f}%)"
        yield f"{standing.student.id}: {'no score' if standing.score is None else total}"
        for row in standing.rows:
            if alone or row.status in ("error", "review"):
                yield from _details(row, notes=5 if alone else 1)


def _details(row: Row, notes: int) -> Iterator[str]:
    standing: str = row.status
    if row.status in ("graded", "review"):
        lost = ", ".join(line.name for line in lines_of(row) if not line.passed)
        standing = f"{number(row.score)} of {number(row.max_score)}{f'; marks lost on {lost}' * bool(lost)}"
    yield f"  {row.lab or '?':<5}{standing}{' (to review)' * (row.status == 'review')}"
    yield from (f"       {' '.join(note.split())[:300]}" for note in row.notes[:notes])
