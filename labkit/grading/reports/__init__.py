"""Writes the results for people and for CI.

- `folder`: writes every file into --out, including each LMS's export.
- `grades`, `ci`, `terminal`: grades.csv, JUnit XML and the job summary, and the printed summary.
- `pages`, `insights`, `notices`: the HTML pages, the class's statistics, and the warnings.
- `debrief`: the slides for a projector. `marking_sheet`: the free text, for the instructor to mark.
"""
