"""What the instructor should know before importing the marks. The terminal and the report both say it."""

from collections import Counter

from labkit.grading.reports.moodle import Worksheet
from labkit.grading.reports.spreadsheets import canvas_points
from labkit.grading.results import Results, listed, number


def warnings(results: Results) -> list[str]:
    return [*_different_labs(results), *_held_back(results), *_not_in_moodle(results)]


def canvas_scale(results: Results) -> str:
    """Canvas keeps the points of an assignment that exists, so the instructor has to compare the two."""
    if results.points:
        return ""
    if (points := canvas_points(results)) is None:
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


def _different_labs(results: Results) -> list[str]:
    sets = Counter(standing.labs for standing in results.standings if standing.labs)
    if len(sets) < 2:
        return []
    counts = [f"{count} on {listed(labs, len(labs))}" for labs, count in sets.most_common(3)]
    if len(sets) > 3:
        counts.append("the rest on other sets")
    return [
        f"Students began different labs, and each is marked out of their own: {'; '.join(counts)}. "
        "To mark everyone out of the same labs, list them under `labs` in a rubric, and give --rubric."
    ]


def _held_back(results: Results) -> list[str]:
    if not (held := [standing.student.id for standing in results.standings if standing.held]):
        return []
    return [
        f"Held back from canvas.csv and moodle.csv until a person has looked: {', '.join(held)}. "
        "Read each cause. Then enter the mark in the gradebook by hand, or remove the cause and grade again."
    ]


def _not_in_moodle(results: Results) -> list[str]:
    causes = Worksheet(results.worksheet).unplaced(results) if results.worksheet else {}
    return [
        f"No mark in moodle.csv for {', '.join(students)}: {cause}." for cause, students in causes.items()
    ]
