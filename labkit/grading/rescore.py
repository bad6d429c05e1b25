"""Applies another rubric to stored marks. It reads no submission and runs no notebook."""

from collections.abc import Mapping, Sequence

from labkit.course.catalog import Entry, course_order
from labkit.errors import LabError
from labkit.grading.marks import Row
from labkit.grading.names import Names
from labkit.grading.publish import Update
from labkit.grading.results import Results, RubricFile
from labkit.grading.rubric import Rubric, parse_rubric
from labkit.grading.tables import Table
from labkit.grading.text import listed


def rescored(
    earlier: Results,
    rubric: RubricFile | None,
    labs: Mapping[str, Entry],
    worksheet: Table | None,
    drop: Sequence[str],
) -> Update:
    results, names = earlier, Names(earlier.students)
    gone = sorted({names.find(name).id for name in drop})
    if rubric:
        results = _weighed(earlier, parse_rubric(rubric, labs), labs).replaced(rubric_file=rubric)
    results = results.replaced(
        students=[student for student in results.students if student.id not in gone],
        rows=[row for row in results.rows if row.student not in gone],
    )
    everyone = {student.id for student in results.students}
    if worksheet:
        results = results.replaced(worksheet=worksheet, before_worksheet=sorted(everyone))
    dropped = [lab for lab in earlier.labs if lab not in results.labs]
    losses = [f"Removed the marks for lab {listed(dropped)}, which the rubric leaves out."] if dropped else []
    losses += [f"Removed the marks of {listed(gone)}."] if gone else []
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
