"""Adds a run's marks and the instructor's adjustments to the --out folder, and says what they should know."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from labkit.grading.adjustments import Entry
from labkit.grading.adjustments_file import ADJUSTMENTS, FROM_SHARDS, as_csv, read_entries, with_adjustments
from labkit.grading.lms import moodle
from labkit.grading.reports import notices
from labkit.grading.reports.folder import keep_marks, write_reports
from labkit.grading.reports.terminal import summary
from labkit.grading.results import Results
from labkit.grading.text import listed, number


@dataclass
class Update:
    results: Results
    graded: set[str]  # The students of this run.
    kept: list[str] = field(default_factory=list)  # Those whose marks are from an earlier run.
    added: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)  # Each says which earlier marks no longer count.
    warnings: list[str] = field(default_factory=list)

    @property
    def notice(self) -> str:
        if not self.kept:
            return ""
        kept = f"Kept the earlier marks of {listed(self.kept)}."
        return f"{kept} New to this folder: {listed(self.added)}." if self.added else kept

    def short_of(self, least: float) -> tuple[list[str], list[str]]:
        """The students of this run who are below that percentage, and those who have no final score."""
        graded = [one for one in self.results.standings if one.student.id in self.graded]
        percents = {one.student.id: one.final_percent for one in graded}
        below = [name for name, percent in percents.items() if percent is not None and percent < least]
        return below, [name for name, percent in percents.items() if percent is None]


def publish(
    update: Update, earlier: Results | None, out: Path, new_worksheet: bool, from_shards: Sequence[Entry] = ()
) -> tuple[Update, list[str], list[str]]:
    """Returns the update with its final marks, the lines to print, and the warnings."""
    entries, extra = read_entries(out), {}
    if from_shards:  # They are copied here, so that they outlive the shards' folders.
        own = [entry for entry in entries if entry.file != FROM_SHARDS]
        copied = [*(entry for entry in entries if entry.file == FROM_SHARDS), *from_shards]
        entries, extra[FROM_SHARDS] = copied + own, as_csv({one.target: one for one in copied}.values())
    results = moodle.with_times(_with_history(update.results, earlier), earlier, new_worksheet)
    results = with_adjustments(results, entries, earlier)
    losses = update.losses or _fallen(earlier, results)
    warnings = [*notices.warnings(results), *update.warnings, *losses, *_not_saved_as_csv(out)]
    if losses and (copies := keep_marks(out)):
        warnings.append(f"The earlier marks are in {copies}.")
    replaced = write_reports(results, out, extra)
    warnings += moodle.out_of_date(results, new_worksheet, out)
    lines = [*summary(results, update.graded), update.notice, replaced, notices.about_exports(results)]
    return replace(update, results=results), lines, warnings


def _with_history(results: Results, earlier: Results | None) -> Results:
    """Gives each student the names and the totals that they have had."""
    before, students = {one.student.key: one for one in earlier.standings} if earlier else {}, []
    for student in results.students:
        if then := before.get(student.key):
            names = {*then.student.former_names, then.student.id, then.student.name} - {
                student.id,
                student.name,
            }
            totals = {*then.student.published, then.final_percent} - {None}
            student = student.model_copy(
                update={"former_names": tuple(sorted(names)), "published": tuple(totals)}
            )
        students.append(student)
    return results.replaced(students=students)


def _fallen(earlier: Results | None, results: Results) -> list[str]:
    """A new rubric, a new time or a deleted adjustment can lower a total that a student has already seen."""
    before = {one.student.key: one.final_percent for one in earlier.standings} if earlier else {}
    fallen = [
        f"{one.student.id} ({number(then)}% to {number(now)}%)"
        for one in results.standings
        if (then := before.get(one.student.key))
        and (now := one.final_percent) is not None
        and now < then - 0.005
    ]
    return [f"These totals are lower than before: {listed(fallen)}."] if fallen else []


def _not_saved_as_csv(out: Path) -> list[str]:
    """A spreadsheet saves in its own format unless it is told otherwise."""
    return [
        f"{path} is not read. Save it as {path.stem.lower()}.csv, in the format CSV UTF-8."
        for path in out.glob("*")
        if path.stem.lower() in (Path(ADJUSTMENTS).stem, "marking-sheet") and path.suffix.lower() != ".csv"
        if not (csv := path.with_suffix(".csv")).exists() or csv.stat().st_mtime < path.stat().st_mtime
    ]
