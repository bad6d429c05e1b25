"""Packs the labs that a learner has begun, with the files that they use."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from labkit.course.catalog import Entry, course_order
from labkit.errors import LabError
from labkit.files import write_output
from labkit.grading.intake.files import (
    EMPTY_FOLDER,
    MAX_STUDENT_BYTES,
    WORKSPACE_MARKER,
    File,
    has_marker,
    in_folder,
)
from labkit.grading.intake.work import Work
from labkit.notebook.ledger import LEDGER_FOLDER
from labkit.workspace.handout import variants_name
from labkit.workspace.start_page import PAGES


@dataclass(frozen=True)
class Packed:
    files: list[File]
    labs: list[str]
    not_begun: list[str]
    other_files: list[str]  # Packed, and neither a lab nor labkit's own.
    left_out: list[str]
    problems: list[str]
    notice: str


def pack(
    folder: Path, labs: Mapping[str, Entry], only: Sequence[str], target: Path, include: Sequence[str] = ()
) -> Packed:
    """`include` names more files or folders, for code that computes the name of a file."""
    if target.suffix.lower() != ".zip":
        raise LabError(f"{target} must end in .zip.")
    files = [file for file in in_folder(folder) if file.kind != "zip" and file.path.name != EMPTY_FOLDER]
    work = Work(files, labs)
    found = {lab_id: one for lab_id, one in work.labs.items() if one.attempts}
    problems = work.problems + [problem for one in work.labs.values() for problem in one.problems]
    if (absent := [lab_id for lab_id in only if lab_id not in found]) or not found:
        what = f"notebook of lab {absent[0]}" if absent else "lab"
        raise LabError(" ".join([f"{folder} holds no {what}. Name your workspace.", *problems]))
    not_begun = sorted((lab_id for lab_id in found if not found[lab_id].begun), key=course_order)
    chosen = sorted(set(only) or found.keys() - not_begun, key=course_order)
    if not chosen:
        raise LabError(f"No lab in {folder} has been begun. Save your notebook, and submit again.")

    attempts = [attempt for lab_id in chosen for attempt in found[lab_id].attempts]
    ours = {WORKSPACE_MARKER, *(attempt.path for attempt in attempts)}
    for lab_id in chosen:
        ours |= {one.path.parent / LEDGER_FOLDER / f"{lab_id}.json" for one in found[lab_id].attempts}
    others = {one.path.parent / name for one in attempts for name in work.companions(one).used}
    others = (others | {path for name in include for path in _included(name, folder, files)}) - ours
    packed = [file for file in files if file.path in ours | others]
    notice = write_output(target, _zipped(packed))

    handed_out = {attempt.path for one in found.values() for attempt in one.attempts}
    for entry in labs.values():
        if entry.own_module:
            handed_out |= {PurePosixPath(entry.own_module.name), PurePosixPath(*variants_name(entry).parts)}
    accounted_for = ours | others | handed_out | set(map(PurePosixPath, PAGES))
    left_out = [
        file.path for file in files if file.path not in accounted_for and ".labkit" not in file.path.parts
    ]
    return Packed(
        packed,
        chosen,
        [] if only else not_begun,
        sorted(map(str, others)),
        sorted(map(str, left_out)),
        problems,
        notice,
    )


def _included(name: str, folder: Path, files: Sequence[File]) -> list[PurePosixPath]:
    """`name` may start from the workspace or from the current folder."""
    for path in ((folder / name).resolve(), Path(name).resolve()):
        if found := [file.path for file in files if (folder.resolve() / file.path).is_relative_to(path)]:
            return found
    raise LabError(f"{folder} holds no {name} that can be packed. Zips and hidden files never are.")


def _zipped(files: list[File]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.writestr(str(file.path), file.read(MAX_STUDENT_BYTES))
        if not has_marker(files):  # It marks the zip as one student's.
            archive.writestr(str(WORKSPACE_MARKER), '{"version": 1}')
    return content.getvalue()
