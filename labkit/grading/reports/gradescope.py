"""Gradescope's results.json, for one student."""

import json

from labkit.grading.reports.lines import lines_of
from labkit.grading.results import Standing


def results_json(standing: Standing) -> bytes:
    """Gradescope has no blank score, so a lab that could not be graded says so above its zero."""
    notes, tests = [], []
    for row in standing.rows:
        lead = {"error": "NOT GRADED: ", "review": "FOR REVIEW: "}.get(row.status, "")
        notes += [f"{lead}{f'Lab {row.lab}: ' * bool(row.lab)}{note}" for note in row.notes]
        tests += [
            {
                "name": f"{row.lab} {line.name}".strip(),
                "score": round(line.score, 6),
                "max_score": round(line.max_score, 6),
                "status": "passed" if line.passed else "failed",
                "output": line.text,
            }
            for line in lines_of(row)
        ]
    score = round(sum(row.score or 0 for row in standing.rows), 6)
    formats = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
    return json.dumps(
        {"score": score, "output": "\n".join(notes), **formats, "tests": tests}, indent=1
    ).encode()
