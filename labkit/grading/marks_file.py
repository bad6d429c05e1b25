"""Reads marks.json, as this labkit or an earlier one wrote it."""

from pathlib import Path
from typing import Any

from pydantic_core import from_json

from labkit.errors import LabError
from labkit.grading.results import MARKS_FILE, Results


class DamagedMarks(LabError):
    pass


def read_marks(folder: Path) -> Results:
    path = folder / MARKS_FILE
    try:
        stored = from_json(path.read_bytes())
        if stored["version"] > 2:
            raise LabError(f"{path} is from a newer labkit. Upgrade labkit, or use another folder.")
        return _from_version_1(stored) if stored["version"] == 1 else Results.model_validate(stored)
    except FileNotFoundError:
        raise LabError(f"{folder} has no {MARKS_FILE}. Name the --out folder of `labkit grade`.") from None
    except (ValueError, LookupError, TypeError):
        raise DamagedMarks(f"{path} is damaged, or labkit did not write it.") from None


def _from_version_1(stored: dict[str, Any]) -> Results:
    """Version 1 marked everyone out of the same labs, and showed the instructor's notes to the student."""
    results = Results.model_validate({**stored, "version": 2, "required": list(stored["labs"])})
    for row in results.rows:
        if row.status == "review":  # The two kinds of note look the same, so all stay private.
            row.doubts, row.notes = row.notes, []
        row.doubts += [mark.failure.doubt for mark in row.exercises if mark.failure and mark.failure.doubt]
        for mark in row.exercises:
            got = mark.failure.got if mark.failure else ""
            if got and any(doubt.startswith(got) for doubt in row.doubts):
                mark.failure = None
    handed_in = {row.student for row in results.rows}
    results.students = [
        one.model_copy(update={"absent": not (one.id in handed_in or one.lms_ids)})
        for one in results.students
    ]
    return results
