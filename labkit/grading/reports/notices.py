"""What the instructor should know before importing the marks. The terminal and the report both say it."""

from collections import Counter

from labkit.grading import lms
from labkit.grading.results import Results
from labkit.grading.text import listed


def warnings(results: Results) -> list[str]:
    from_systems = [warning for system in lms.SYSTEMS for warning in system.warnings(results)]
    return [*_different_labs(results), *_held_back(results), *from_systems]


def about_exports(results: Results) -> str:
    return " ".join(filter(None, (system.notice(results) for system in lms.SYSTEMS)))


def _different_labs(results: Results) -> list[str]:
    sets = Counter(standing.labs for standing in results.standings if standing.labs)
    if len(sets) < 2:
        return []
    counts = [f"{count} on {listed(labs)}" for labs, count in sets.most_common(3)]
    if len(sets) > 3:
        counts.append("the rest on other sets")
    return [
        f"Students began different labs, and each is marked out of their own: {'; '.join(counts)}. "
        "To mark everyone out of the same labs, list them under `labs` in a rubric, and give --rubric."
    ]


def _held_back(results: Results) -> list[str]:
    if not (held := [standing.student.id for standing in results.standings if standing.held]):
        return []
    gradebooks = " and ".join(sorted(system.gradebook for system in lms.SYSTEMS if system.gradebook))
    return [
        f"Held back from {gradebooks} until a person has looked: {', '.join(held)}. "
        "Read each cause. Then enter the mark in the gradebook by hand, or remove the cause and grade again."
    ]
