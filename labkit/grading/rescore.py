"""Applies another rubric to stored marks. It reads no submission and runs no notebook."""

from collections.abc import Mapping

from labkit.course.catalog import Entry, course_order
from labkit.errors import LabError
from labkit.grading.marks import Row
from labkit.grading.publish import Update
from labkit.grading.results import Results
from labkit.grading.rubric import Rubric
from labkit.grading.tables import Table
from labkit.grading.text import listed


def rescored(
    earlier: Results, rubric: Rubric | None, labs: Mapping[str, Entry], worksheet: Table | None
) -> Update:
    results = _weighed(earlier, rubric, labs) if rubric else earlier
    everyone = {student.id for student in results.students}
    if worksheet:
        results = results.replaced(worksheet=worksheet, before_worksheet=sorted(everyone))
    dropped = [lab for lab in earlier.labs if lab not in results.labs]
    losses = [f"Removed the marks for lab {listed(dropped)}, which the rubric leaves out."] if dropped else []
    return Update(results, everyone, losses=losses)


def _weighed(results: Results, rubric: Rubric, labs: Mapping[str, Entry]) -> Results:
    if results.required and not rubric.labs:
        raise LabError(f"These marks are for {', '.join(results.required)}. List the `labs` in the rubric.")
    if results.required and (added := sorted(rubric.labs.keys() - set(results.required), key=course_order)):
        raise LabError(
            f"Lab {added[0]} was not graded with these marks. Run `labkit grade` with this rubric."
        )
    counted = list(rubric.labs or results.labs)
    if unknown := [lab for lab in counted if lab not in labs]:
        raise LabError(f"Lab {unknown[0]} is not bundled. Name its folder with --labs.")
    facts = {lab: rubric.facts(labs[lab].lab) for lab in counted}
    rows = [row for row in results.rows if row.lab in facts or not row.lab]
    rows = [Row.model_validate(row.model_dump()) for row in rows]  # The earlier marks stay as they are.
    for row in (row for row in rows if row.lab):
        if row.marks and {mark.id for mark in row.marks} != facts[row.lab].items.keys():
            raise LabError(f"Lab {row.lab} has other exercises or questions now. Run `labkit grade` again.")
        row.weigh(facts[row.lab])
    return results.replaced(**rubric.recorded(), labs=facts, rows=rows)
