"""Splits a class over several machines, and joins their results."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from labkit.errors import LabError
from labkit.grading.marks_file import read_marks
from labkit.grading.results import Results


def parse_shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise LabError(f"--shard {text} is not I/N with I from 1 to N. The second of four is 2/4.")
    return int(found[1]), int(found[2])


def merged(folders: Sequence[Path]) -> Results:
    """Refuses anything but each shard once, from one class and one rubric."""
    parts = sorted(map(read_marks, folders), key=lambda part: part.shard)
    count = parts[0].shard[1]
    if [part.shard for part in parts] != [(number, count) for number in range(1, count + 1)]:
        found = ", ".join(f"{number}/{of}" for number, of in (part.shard for part in parts))
        raise LabError(f"Merging needs each of the {count} shards once, and these are {found}.")
    if len({(part.batch, part.rubric) for part in parts}) > 1:
        raise LabError("These shards come from different classes or rubrics. Grade them all alike.")
    students = [student for part in parts for student in part.students]
    if twice := [name for name, times in Counter(student.id for student in students).items() if times > 1]:
        raise LabError(f"Two shards hold {twice[0]}. Merge the shards first, and regrade into the result.")
    labs = {lab: facts for part in parts for lab, facts in part.labs.items()}
    if changed := [lab for part in parts for lab, facts in part.labs.items() if facts != labs[lab]]:
        raise LabError(
            f"These shards come from different editions of lab {changed[0]}. Grade them all alike."
        )
    return parts[0].replaced(
        shard=(1, 1),
        labs=labs,
        reveals={lab: shown for part in parts for lab, shown in part.reveals.items()},
        required=sorted({lab for part in parts for lab in part.required}),
        students=students,
        adjustments=[one for part in parts for one in part.adjustments],
        rows=[row for part in parts for row in part.rows],
    )
