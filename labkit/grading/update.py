"""Joins new marks to those that a folder already holds."""

import math
from pathlib import Path

from labkit.errors import LabError
from labkit.grading.deadline import Deadline
from labkit.grading.intake.returning import name_of
from labkit.grading.lms.moodle import with_earlier_worksheet
from labkit.grading.marks import LabFacts, Row, Student
from labkit.grading.names import names_of
from labkit.grading.publish import Update
from labkit.grading.results import MARKS_FILE, Results
from labkit.grading.text import comparable, listed, number


def updated(earlier: Results | None, new: Results, folder: Path) -> Update:
    """Refuses to combine marks that were made under different rules."""
    everyone = {student.id for student in new.students}
    if earlier is None:
        return Update(new, everyone)
    if _is_another_assignment(earlier, new):
        raise LabError(
            f"{folder} holds the marks of {earlier.title!r}, and this seems to be other work. "
            "No mark was changed. Use another --out, or change the title first with `labkit rescore`."
        )
    dropped_deadline = earlier.deadline.percent and new.deadline == Deadline()
    earlier = earlier.replaced(adjustments=[])  # Only the grader's own marks are compared.
    present = {student.key for student in new.students if not student.absent}
    others = [student for student in earlier.students if not student.absent and student.key not in present]
    if clash := {one.id for one in others} & {one.id for one in new.students if not one.absent}:
        raise LabError(f"{folder} holds marks for another student called {min(clash)}. Use another --out.")
    if _starts_again(earlier, new):
        gone, cause = others, "This shard no longer holds them"
    else:
        gone, cause = _renamed(earlier, new), "Their work is gone from its path, and seems to be renamed"
    kept = {student.id for student in others} - {student.id for student in gone}
    losses = _lost_labs(earlier, new) + _lowered(earlier, new)
    if gone:
        losses.append(f"Removed the marks of {listed([student.id for student in gone])}. {cause}.")
    if not kept:
        return Update(with_earlier_worksheet(new, earlier), everyone, losses=losses)
    if difference := "they have a late penalty" if dropped_deadline else _difference(earlier, new, kept):
        raise LabError(
            f"{folder} holds marks for {listed(sorted(kept))}, and {difference}. "
            "No mark was changed. Give the same rubric, apply the new one first with `labkit rescore`, "
            "grade those students too, or use another --out. "
            f"To discard their marks, delete {folder / MARKS_FILE}."
        )
    results = with_earlier_worksheet(_joined(earlier, new, kept), earlier)
    known = {student.key for student in earlier.students}
    graded = [student for student in new.students if not student.absent]
    added = [student.id for student in graded if student.key not in known]
    return Update(results, {student.id for student in graded}, sorted(kept), added, losses)


def _joined(earlier: Results, new: Results, kept: set[str]) -> Results:
    students = [student for student in earlier.students if student.id in kept]
    students += [student for student in new.students if not student.absent]
    names = {name for student in students for name in names_of(student)}
    absent = {comparable(one.id): one for one in (*earlier.students, *new.students) if one.absent}
    students += [student for name, student in absent.items() if name not in names]
    into_shard = new.shard == (1, 1)  # A shard can still be merged after one of its students is regraded.
    return new.replaced(
        batch=earlier.batch if into_shard else new.batch,
        shard=earlier.shard if into_shard else (1, 1),
        labs=earlier.labs | new.labs,
        reveals=earlier.reveals | new.reveals,
        students=students,
        before_worksheet=sorted(kept if new.worksheet else kept.intersection(earlier.before_worksheet)),
        rows=[row for row in earlier.rows if row.student in kept] + new.rows,
    )


def _is_another_assignment(earlier: Results, new: Results) -> bool:
    """A new title alone is a correction. With new answers from most students, it is next week's work."""
    if earlier.title == new.title or earlier.rubric_file is None:
        return False
    both = earlier.rows_by_student.keys() & new.rows_by_student.keys()
    return 2 * sum(earlier.answers_of(key) != new.answers_of(key) for key in both) > len(both)


def _starts_again(earlier: Results, new: Results) -> bool:
    """A shard replaces an earlier one, so that a student who changed shard is not in both."""
    sibling = new.batch == earlier.batch and new.shard[1] == earlier.shard[1] and new.shard != earlier.shard
    return (1, 1) not in (earlier.shard, new.shard) and not sibling


def _renamed(earlier: Results, new: Results) -> list[Student]:
    """The earlier students who now appear under another name.

    A path that lost students may be a smaller download, or another section, saved under the same name.
    So they count as renamed only if as many are new, and either most stayed or the files are the same.
    """
    now = {student.key for student in new.students}
    known = {student.key for student in earlier.students if not student.absent}
    given = {Path(path) for student in new.students for path in student.paths}
    before = [student for student in earlier.students if _came_from(student, given)]
    left = [student for student in before if student.key not in now]
    came = [student for student in new.students if student.paths and student.key not in known]
    if new.shard != (1, 1) or len(came) < len(left):
        return []
    digests = {student.digest for student in came}
    return [student for student in left if 2 * len(left) <= len(before) or student.digest in digests]


def _came_from(student: Student, given: set[Path]) -> bool:
    if student.absent or student.lms_ids:  # An LMS's id stays the same when the name changes.
        return False
    return all(
        not given.isdisjoint([path, *path.parents]) or (name_of(path) == student.id and not path.exists())
        for path in map(Path, student.paths)
    )


def _lost_labs(earlier: Results, new: Results) -> list[str]:
    keys = {student.id: student.key for student in earlier.students}
    now = {one.student.key: one for one in new.standings if not one.student.absent}
    return [
        f"{row.student} had marks for lab {row.lab}, which their new work does not hold."
        for row in earlier.rows
        if row.score and earlier.rubric == new.rubric and (standing := now.get(keys[row.student]))
        if not any(other.lab == row.lab and other.status != "missing" for other in standing.rows)
    ]


def _lowered(earlier: Results, new: Results) -> list[str]:
    """An old download that is graded again replaces a student's corrected upload."""
    before = {one.student.key: one for one in earlier.standings if earlier.rubric == new.rubric}
    return [
        f"{now.student.id} had {number(had)} and now has {number(now.before_penalty) or 'no score'}. "
        "If this run had older files of theirs, grade the newer ones again."
        for now in new.replaced(adjustments=[]).standings
        if (then := before.get(now.student.key)) and (had := then.before_penalty) and not now.student.absent
        if (now.before_penalty or 0) < had
    ]


def _difference(earlier: Results, new: Results, kept: set[str]) -> str:
    """Why the marks of `kept` cannot be combined with the new ones."""
    rows = [row for row in earlier.rows if row.student in kept and row.lab]
    if earlier.rubric is None:
        required = set(new.required) or {row.lab for row in rows}
        lacking = any(
            row.status == "missing" for one in earlier.standings if one.student.id in kept for row in one.rows
        )
        same_labs = required == set(earlier.required) and (new.required or not lacking)
        same_marks = all(row.lab in new.labs and _fits(row, new.labs[row.lab]) for row in rows)
        if not (same_labs and same_marks and earlier.title == new.title):
            return "an earlier labkit made them with another rubric (`exercise_share: 0` gives its weights)"
        return ""
    if earlier.rubric != new.rubric:
        return "they were made with another rubric"
    if changed := [row.lab for row in rows if row.lab in new.labs and not _fits(row, new.labs[row.lab])]:
        return f"the points of lab {changed[0]} have changed since"
    several = len({row.student for row in new.rows if row.lab}) > 1
    if rows and several and new.labs.keys().isdisjoint(earlier.labs):
        return "they are for other labs, so this seems to be another assignment"
    return ""


def _fits(row: Row, lab: LabFacts) -> bool:
    """Whether these rules would give the row the same marks."""
    pairs = [(row.max_score, lab.max_score)]
    pairs += [(mark.max_score, lab.exercises.get(mark.id, 0)) for mark in row.exercises]
    pairs += [(mark.max_score, lab.questions.get(mark.id, 0)) for mark in row.predictions]
    pairs += [(mark.score, mark.earned(lab.predictions)) for mark in row.predictions]
    return all(math.isclose(*pair) for pair in pairs)
