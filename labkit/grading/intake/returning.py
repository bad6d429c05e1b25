"""Recognises the students of an earlier run, and records what a later run needs to recognise these."""

import hashlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from labkit.errors import LabError
from labkit.grading import lms
from labkit.grading.intake.files import MAX_STUDENT_BYTES, File, in_folder, single, tidy
from labkit.grading.intake.students import Submission
from labkit.grading.marks import Student
from labkit.grading.names import names_of
from labkit.grading.text import comparable


def recognised(
    submissions: list[Submission], paths: Sequence[Path], earlier: Sequence[Student], labs: Collection[str]
) -> list[Submission]:
    """Work that is graded apart from its class gets the name and the roster id that it would have in it."""
    given = sorted({path.resolve() for path in paths})
    alone = len(given) == 1 and not any(one.student.lms_ids for one in submissions)
    if alone and (owner := _owner(given[0], earlier, labs)):
        as_found = single(given[0]).kind == "ipynb" or all(one.yours for one in submissions)
        found_alone = replace(submissions[0], student=owner)
        submissions = [found_alone if as_found else Submission(owner, _files_in(given[0], labs))]
    here = {one.student.key for one in submissions}
    partial = any(not student.absent and student.key not in here for student in earlier)
    roster_ids = {student.key: student.roster_id for student in earlier if partial}
    awaited = {comparable(student.id): student.roster_id for student in earlier if student.absent}
    own_paths, found = {name_of(path): [path] for path in given}, []
    for one in submissions:
        student = one.student
        known = [roster_ids.get(student.key), *map(awaited.get, names_of(student)), student.roster_id]
        facts = {
            "roster_id": next(filter(None, known), None),
            "paths": () if student.lms_ids else tuple(tidy(str(p)) for p in own_paths.get(student.id, given)),
            "digest": "" if student.lms_ids else _digest(one),
        }
        found.append(replace(one, student=student.model_copy(update=facts)))
    return found


def name_of(path: Path) -> str:
    """The id of the student whose folder, zip or notebook this is."""
    return tidy(path.stem if path.suffix.lower() in (".zip", ".ipynb") else path.name)


def _owner(path: Path, earlier: Sequence[Student], labs: Collection[str]) -> Student | None:
    """The earlier student whose entry this is. Alone, it can look like a workspace or a whole class."""
    upload = lms.recognise(single(path).path, labs)
    if upload and any(student.lms_ids for student in earlier):
        return upload.student
    for student in earlier:
        # If the path was all that an earlier run graded, it may since have become a class.
        if student.id == name_of(path) and student.roster_id and len(earlier) > 1:
            return Student(id=student.id, name=student.name, roster_id=student.roster_id)
    return None


def _files_in(path: Path, labs: Collection[str]) -> list[File]:
    if path.is_dir():
        return in_folder(path)
    file = single(path)
    upload = lms.recognise(file.path, labs)
    return [file.at(upload.path) if upload else file]


def _digest(submission: Submission) -> str:
    digest = hashlib.sha256()
    for file in submission.files:
        if file.is_work:
            with suppress(LabError):  # Marking reports a file that cannot be read.
                digest.update(file.read(MAX_STUDENT_BYTES))
    return digest.hexdigest()[:16]
