"""What `labkit grade` prints."""

from collections.abc import Collection, Iterator

from labkit.grading.lines import marks_lost_on
from labkit.grading.marks import Row
from labkit.grading.results import Results
from labkit.grading.standing import Standing
from labkit.grading.text import number


def summary(results: Results, graded: Collection[str]) -> Iterator[str]:
    """One student's labs in detail, or a class's totals."""
    for standing in (one for one in results.standings if one.student.id in graded):
        yield f"{standing.student.id}: {_total(standing)}"
        if standing.lateness.doubt and len(graded) == 1:
            yield f"  Lateness is not known: {standing.lateness.doubt}."
        for row in standing.rows:
            concerns = standing.concerns(row)
            if len(graded) == 1:
                yield from _details(row, list(dict.fromkeys(concerns + row.notes[:5])))
            elif concerns or (row.status == "review" and not row.unmarked):
                yield from _details(row, concerns)


def _total(standing: Standing) -> str:
    if standing.percent is None:
        return "nothing handed in" if standing.nothing_handed_in else "no score"
    total = f"{number(standing.score)} of {number(standing.max_score)} ({standing.percent:.1f}%)"
    if penalty := standing.lateness.percent:
        total += f", after a late penalty of {number(penalty)}%"
    return f"{total} so far, held back" if standing.held else total


def _details(row: Row, notes: list[str]) -> Iterator[str]:
    result: str = row.status
    if row.status in ("graded", "review"):
        result = f"{number(row.score)} of {number(row.max_score)}"
        if lost := marks_lost_on(row):
            result += f"; marks lost on {lost}"
    yield f"  {row.lab or '?':<5}{result}{' (to review)' if row.status == 'review' else ''}"
    yield from (f"       {' '.join(note.split())[:300]}" for note in notes)
