"""What the instructor should know before importing the marks. The terminal and the report both say it."""

from collections import Counter, defaultdict

from labkit.grading import lms
from labkit.grading.results import Results
from labkit.grading.text import listed

_THEN = "Then run `labkit rescore`."


def warnings(results: Results) -> list[str]:
    from_systems = [warning for system in lms.SYSTEMS for warning in system.warnings(results)]
    return [
        *_different_labs(results),
        *_held_back(results),
        *_deadline(results),
        *_unused(results),
        *from_systems,
    ]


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
    # People who mark their own work have no roster id, and no gradebook.
    held = [one for one in results.standings if one.held and one.student.roster_id]
    if not held:
        return []
    gradebooks = " and ".join(sorted(system.gradebook for system in lms.SYSTEMS if system.gradebook))
    unmarked = sum(len(row.unmarked) for one in held for row in one.rows)
    to_do = [f"Free-text answers to mark in marking-sheet.csv: {unmarked:,}."] if unmarked else []
    if any(one.concerns(row) for one in held for row in one.rows):
        to_do.append("Read each cause, and settle it with a row in adjustments.csv.")
    names = listed([one.student.id for one in held], 10)
    return [" ".join([f"Held back from {gradebooks} until a person has looked: {names}.", *to_do, _THEN])]


def _deadline(results: Results) -> list[str]:
    causes = defaultdict(list)
    for standing in (one for one in results.standings if one.lateness.doubt):
        causes[standing.lateness.doubt].append(standing.student.id)
    unknown = [
        f"The late penalty of {listed(names)} is not known: {cause}." for cause, names in causes.items()
    ]
    return unknown[:5] + (results.deadline.warnings(results.students) if results.shard == (1, 1) else [])


def _unused(results: Results) -> list[str]:
    return [
        f"{one.entry}, changes nothing: that student or lab is no longer in these marks."
        for one in results.adjustments
        if one.student not in results.rows_by_student or (one.lab and one.lab not in results.labs)
    ][:10]
