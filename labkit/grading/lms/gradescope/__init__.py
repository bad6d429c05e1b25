"""Gradescope: a results.json for each student. It has no download, because it runs the grader itself.

- `bundle` builds the autograder's zip.
- `setup.sh` and `run_autograder` are the scripts in that zip. The second starts `grading.autograder`.
"""

import json
from collections.abc import Iterator, Mapping

from labkit.grading.lines import LATENESS_UNKNOWN, UNDER_REVIEW, lines_of
from labkit.grading.lms.base import Lms
from labkit.grading.results import Results
from labkit.grading.standing import Standing
from labkit.grading.text import number


class Gradescope(Lms):
    folder = "gradescope"

    def export(self, results: Results, file_names: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
        for standing in results.standings:
            yield results_path(file_names[standing.student.id]), results_json(standing)


def results_path(file_name: str) -> str:
    return f"{Gradescope.folder}/{file_name}/results.json"


def results_json(standing: Standing) -> bytes:
    """Gradescope has no blank score, so a score that is not final says so above its number."""
    notes, tests = [], []
    for row in standing.rows:
        lab = f"Lab {row.lab}: " if row.lab else ""
        if row.status == "review":
            notes.append(f"FOR REVIEW: {lab}{UNDER_REVIEW}")
        notes += [f"{'NOT GRADED: ' if row.status == 'error' else ''}{lab}{note}" for note in row.notes]
        tests += [
            {
                "name": f"{row.lab} {line.name}".strip(),
                "score": standing.scaled(line.score),
                "max_score": standing.scaled(line.max_score),
                "status": "passed" if line.passed else "failed",
                "output": line.text,
            }
            for line in lines_of(row)
        ]
    score = standing.scaled(sum(row.score or 0 for row in standing.rows))
    if standing.lateness.percent:
        penalty = f"{number(score)} before the late penalty of {number(standing.lateness.percent)}%."
        notes.append(f"LATE: {penalty} {standing.lateness.account}")
    if standing.lateness.doubt:
        notes.append(f"FOR REVIEW: {LATENESS_UNKNOWN}")
    formats = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
    content = {
        "score": standing.penalised(score),
        "output": "\n".join(notes),
        **formats,
        "stdout_visibility": "hidden",
    }
    return json.dumps({**content, "tests": tests}, indent=1).encode()
