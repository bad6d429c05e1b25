"""Fills in the grading worksheet that an instructor downloaded. Moodle translates its headers."""

import re
from pathlib import Path

from labkit.errors import LabError
from labkit.grading.intake.tables import Table, column, read_table
from labkit.grading.reports.spreadsheets import as_text, encoded
from labkit.grading.results import Results, Standing, number

_IDENTIFIER = re.compile(r"\D+?\s*(\d+)")
_MAXIMUM = re.compile(r"\d+([.,]\d+)?")


class Worksheet:
    def __init__(self, path: Path) -> None:
        wanted = "a Moodle grading worksheet: no column holds identifiers such as `Participant 12`"
        self._header, *self._rows = read_table(path, _begins_here, wanted)
        self._identifier = column(self._header, "identifier") or 0
        self._comments = column(self._header, "feedback comments")
        grade, maximum = column(self._header, "grade"), column(self._header, "maximum grade")
        if grade is None:  # In any language, it is left of the column that gives everyone the same maximum.
            same = [n for n in range(2, len(self._header)) if _is_maximum({row[n] for row in self._rows})]
            grade, maximum = (same[-1] - 1, same[-1]) if same else (None, None)
        if grade is None or maximum is None:
            raise LabError(
                f"{path} has no Grade and Maximum grade columns. Grade it by points, not by a scale."
            )
        self._grade, self._maximum = grade, maximum
        for row in self._rows:
            if self._participant(row) and not _MAXIMUM.fullmatch(row[maximum]):
                raise LabError(
                    f"{path}: the maximum of {row[self._identifier]} is {row[maximum]!r}, not a number."
                )

    def filled(self, results: Results) -> bytes:
        """Scores are scaled to the worksheet's maximum. A student without one keeps what Moodle had."""
        standings = {standing.student.moodle_id: standing for standing in results.standings}
        lines = [self._header]
        for row in self._rows:
            line = [cell if cell == "-" else as_text(cell) for cell in row]  # "-" is Moodle's "never".
            standing = standings.get(self._participant(row) or "")
            if standing and standing.percent is not None:
                grade = f"{standing.percent / 100 * float(row[self._maximum].replace(',', '.')):.2f}"
                line[self._grade] = grade.replace(".", ",") if "," in row[self._maximum] else grade
                if self._comments is not None and _is_ours(row[self._comments]):
                    line[self._comments] = _comment(standing)
            lines.append(line)
        return encoded(lines)

    def lacks(self, results: Results) -> list[str]:
        listed = set(filter(None, map(self._participant, self._rows)))
        return [student.id for student in results.students if student.moodle_id not in listed]

    def _participant(self, row: list[str]) -> str | None:
        return found[1] if (found := _IDENTIFIER.fullmatch(row[self._identifier])) else None


def _begins_here(table: Table) -> bool:
    header, first = table[0], table[min(1, len(table) - 1)]
    place = column(header, "identifier") or 0
    identified = len(first) > place and _IDENTIFIER.fullmatch(first[place])
    return sum(map(bool, header)) > 2 and not _IDENTIFIER.fullmatch(header[place]) and bool(identified)


def _is_maximum(values: set[str]) -> bool:
    return len(values) == 1 and all(map(_MAXIMUM.fullmatch, values))


def _is_ours(comment: str) -> bool:
    return bool(re.fullmatch(r"(Lab [\d.]+: [\d.]+ of [\d.]+\. ?)*", comment))


def _comment(standing: Standing) -> str:
    rows = [row for row in standing.rows if row.lab]
    return " ".join(f"Lab {row.lab}: {number(row.score)} of {number(row.max_score)}." for row in rows)
