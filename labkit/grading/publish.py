"""Adds a run's marks to the --out folder, and says what the instructor should know."""

from pathlib import Path

from labkit.grading.lms import moodle
from labkit.grading.reports import notices
from labkit.grading.reports.folder import keep_marks, write_reports
from labkit.grading.reports.terminal import summary
from labkit.grading.results import Results
from labkit.grading.update import Update, updated


def publish(new: Results, earlier: Results | None, out: Path) -> tuple[Update, list[str], list[str]]:
    """Returns the update, the lines to print, and the warnings."""
    update = updated(earlier, new, out)
    results = update.results
    warnings = [*notices.warnings(results), *update.losses]
    if update.losses and (copies := keep_marks(out)):
        warnings.append(f"The earlier marks are in {copies}.")
    replaced = write_reports(results, out)
    warnings += moodle.out_of_date(results, new, out)
    lines = [*summary(results, update.graded), update.notice, replaced, notices.about_exports(results)]
    return update, lines, warnings
