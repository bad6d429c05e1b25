"""Packs a learner's work for handing in, and finds what is unanswered. It runs none of it."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from labkit.course.catalog import Entry, course_order
from labkit.errors import LabError
from labkit.files import write_atomically
from labkit.grading.intake.files import MAX_STUDENT_BYTES, WORKSPACE_MARKER, has_marker, in_folder
from labkit.grading.intake.work import Work
from labkit.grading.marking.plan import Handout
from labkit.grading.marking.scoring import predictions_made
from labkit.notebook.ledger import LEDGER_FOLDER


@dataclass(frozen=True)
class Packed:
    unanswered: dict[str, list[str]]  # For each lab that was begun, or asked for.
    untouched: list[str]
    other_files: list[str]
    problems: list[str]


def pack(folder: Path, labs: Mapping[str, Entry], only: Sequence[str], target: Path) -> Packed:
    if target.suffix.lower() != ".zip":
        raise LabError(f"{target} must end in .zip.")
    files = [file for file in in_folder(folder) if file.kind != "zip"]
    work = Work(files, labs)
    found = {lab_id: one for lab_id, one in work.labs.items() if one.attempts}
    problems = work.problems + [problem for one in work.labs.values() for problem in one.problems]
    if (absent := [lab_id for lab_id in only if lab_id not in found]) or not found:
        what = f"notebook of lab {absent[0]}" if absent else "lab"
        raise LabError(" ".join([f"{folder} holds no {what}. Name your workspace.", *problems]))

    unanswered, untouched, names, others = {}, [], {str(WORKSPACE_MARKER)}, set()
    for lab_id in sorted(only or found, key=course_order):
        lab, handout = labs[lab_id].lab, Handout.of(labs[lab_id])
        cells = [cell for attempt in found[lab_id].attempts for cell in attempt.cells]
        changed = [cell for cell in cells if cell.source not in handout.sources]
        answers, _ = predictions_made(lab, found[lab_id])
        if answers or changed or only:
            unanswered[lab_id] = [f"prediction {q.id}" for q in lab.questions if q.id not in answers] + [
                f"exercise {item.id}"
                for item in lab.exercises
                if not any(c.mentions(item.id) for c in changed)
            ]
        else:
            untouched.append(lab_id)
        names.add(f"{LEDGER_FOLDER.as_posix()}/{lab_id}.json")
        for attempt in found[lab_id].attempts:
            names.add(str(attempt.path))
            others |= {str(attempt.path.parent / name) for name in work.companions(attempt)}

    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            if str(file.path) in names | others:
                archive.writestr(str(file.path), file.read(MAX_STUDENT_BYTES))
        if not has_marker(files):  # It marks the zip as one student's.
            archive.writestr(str(WORKSPACE_MARKER), '{"version": 1}')
    write_atomically(target, content.getvalue())
    return Packed(unanswered, untouched, sorted(others), problems)
