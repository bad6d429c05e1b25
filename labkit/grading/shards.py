"""Splits a class over several machines, and joins their results."""

import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from labkit.course.catalog import course_order
from labkit.errors import LabError
from labkit.grading.results import MARKS_FILE, Results


def parse_shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise LabError(f"--shard {text} is not I/N with I from 1 to N. The second of four is 2/4.")
    return int(found[1]), int(found[2])


def merged(folders: Sequence[Path]) -> Results:
    """Refuses anything but each shard once, from one class and one rubric."""
    parts = sorted(map(_read, folders), key=lambda part: part.shard)
    count = parts[0].shard[1]
    if [part.shard for part in parts] != [(number, count) for number in range(1, count + 1)]:
        found = ", ".join(f"{number}/{of}" for number, of in (part.shard for part in parts))
        raise LabError(f"Merging needs each of the {count} shards once, and these are {found}.")
    if len({part.batch for part in parts}) > 1:
        raise LabError("These shards come from different classes or rubrics. Grade them all alike.")
    labs = {lab: facts for part in parts for lab, facts in part.labs.items()}
    return Results(
        title=parts[0].title,
        batch=parts[0].batch,
        labs={lab: labs[lab] for lab in sorted(labs, key=course_order)},
        students=sorted((student for part in parts for student in part.students), key=lambda s: s.id),
        rows=sorted((row for part in parts for row in part.rows), key=lambda row: (row.student, row.lab)),
    )


def _read(folder: Path) -> Results:
    try:
        return Results.model_validate_json((folder / MARKS_FILE).read_bytes())
    except ValidationError:
        raise LabError(f"{folder / MARKS_FILE} is damaged or from another labkit. Grade it again.") from None
