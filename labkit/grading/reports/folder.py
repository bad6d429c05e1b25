"""Writes every export into the --out folder."""

import hashlib
import os
import re
from collections import Counter
from pathlib import Path

from labkit.grading.reports import ci, gradescope, pages, spreadsheets
from labkit.grading.reports.moodle import Worksheet
from labkit.grading.results import MARKS_FILE, Results

_DEVICE = re.compile(r"(?i)con|prn|aux|nul|com\d|lpt\d")  # Windows has these in every folder.


def write_reports(results: Results, out: Path, worksheet: Worksheet | None) -> None:
    def write(name: str, content: bytes) -> None:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(content)

    names, summary = _file_names(results), ci.job_summary(results).encode()
    write(MARKS_FILE, results.model_dump_json().encode())
    write("grades.csv", spreadsheets.grades_csv(results))
    write("canvas.csv", spreadsheets.canvas_csv(results))
    write("junit.xml", ci.junit_xml(results))
    write("summary.md", summary)
    write("report.html", pages.class_report(results, names))
    for standing in results.standings:
        write(f"feedback/{names[standing.student.id]}.html", pages.feedback_page(results, standing))
        write(f"gradescope/{names[standing.student.id]}/results.json", gradescope.results_json(standing))
    if worksheet:
        write("moodle.csv", worksheet.filled(results))
    if job_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(job_summary).open("ab") as file:
            file.write(summary)


def _file_names(results: Results) -> dict[str, str]:
    """A name that had to change, or that differs from another only in case, gains a few unique digits."""
    plain = {student.id: re.sub(r"[^\w -]", "_", student.id)[:50].strip() for student in results.students}
    taken = Counter(name.casefold() for name in plain.values())
    return {
        student: name
        if name == student and taken[name.casefold()] == 1 and not _DEVICE.fullmatch(name)
        else f"{name}-{hashlib.sha256(student.encode()).hexdigest()[:8]}"
        for student, name in plain.items()
    }
