"""Writes every export into the --out folder."""

import hashlib
import os
import re
import sys
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from labkit.files import Backup, OutputFolder
from labkit.grading import lms
from labkit.grading.adjustments_file import ADJUSTMENTS, COLUMNS, MARKING_SHEET, file_in
from labkit.grading.lms.gradescope import results_path
from labkit.grading.reports import ci, grades, pages
from labkit.grading.reports.debrief import debrief_page
from labkit.grading.reports.marking_sheet import marking_sheet
from labkit.grading.results import MARKS_FILE, Results
from labkit.grading.tables import encoded

_DEVICE = re.compile(r"(?i)con|prn|aux|nul|com\d|lpt\d")  # Windows has these in every folder.


def write_reports(results: Results, out: Path, extra: Mapping[str, bytes] = {}) -> str:
    """Also writes `extra`. Returns what to tell the user about files of theirs that were replaced."""
    names, summary = _file_names(results), ci.job_summary(results).encode()
    with OutputFolder(out) as folder:
        folder.write(MARKS_FILE, results.model_dump_json().encode())
        for name, content in extra.items():
            folder.write(name, content)
        _write_for_the_instructor(folder, results)
        _remove_pages(folder, but=set(names.values()))
        folder.write("grades.csv", grades.grades_csv(results))
        folder.write("junit.xml", ci.junit_xml(results))
        folder.write("summary.md", summary)
        folder.write("report.html", pages.class_report(results, names))
        folder.write("debrief.html", debrief_page(results))
        for standing in results.standings:
            page = pages.feedback_page(results, standing)
            folder.write(f"feedback/{names[standing.student.id]}.html", page, durable=False)
        for system in lms.SYSTEMS:
            for name, content in system.export(results, names):
                folder.write(name, content, durable=False)
    if job_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(job_summary).open("ab") as file:
            file.write(summary)
    return folder.notice


def keep_marks(out: Path) -> Path | None:
    """Copies the marks aside, and returns where they are."""
    with Backup(out) as backup:
        for name in (MARKS_FILE, "grades.csv"):
            backup.keep(out / name)
    return backup.path


def _write_for_the_instructor(folder: OutputFolder, results: Results) -> None:
    """These are the two files that they fill in."""
    if not file_in(folder.folder, ADJUSTMENTS):
        with suppress(FileExistsError), (folder.folder / ADJUSTMENTS).open("xb") as file:
            file.write(encoded([COLUMNS]))
    existing = file_in(folder.folder, MARKING_SHEET)
    if sheet := marking_sheet(results, existing):
        folder.write(existing.name if existing else MARKING_SHEET, sheet)


def _remove_pages(folder: OutputFolder, but: set[str]) -> None:
    """labkit writes a results.json with each page, so a page without one is not labkit's."""
    for name in {path.stem for path in folder.folder.glob("feedback/*.html")} - but:
        page, scores = f"feedback/{name}.html", results_path(name)
        if (folder.folder / scores).is_file():
            folder.remove(page)
            folder.remove(scores)
            with suppress(OSError):  # It holds something else.
                (folder.folder / scores).parent.rmdir()


def _plain(name: str) -> str:
    """Replaces the characters that a file's name cannot hold on this system."""
    encoding = sys.getfilesystemencoding()
    return re.sub(r"[^\w -]", "_", name.encode(encoding, "replace").decode(encoding))[:50].strip()


def _file_names(results: Results) -> dict[str, str]:
    """A name that had to change, or that differs from another only in case, gains a few unique digits."""
    plain = {student.id: _plain(student.id) for student in results.students}
    taken = Counter(name.casefold() for name in plain.values())
    return {
        student: name
        if name == student and taken[name.casefold()] == 1 and not _DEVICE.fullmatch(name)
        else f"{name}-{hashlib.sha256(student.encode()).hexdigest()[:8]}"
        for student, name in plain.items()
    }
