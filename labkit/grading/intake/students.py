"""Finds which files belong to which student, from the layout of what `labkit grade` was given."""

import io
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from labkit.course.catalog import Entry
from labkit.errors import LabError
from labkit.grading import lms
from labkit.grading.intake.files import (
    EMPTY_FOLDER,
    MAX_CLASS_BYTES,
    WORKSPACE_MARKER,
    File,
    in_folder,
    in_zip,
    paths_of,
    single,
    tidy,
)
from labkit.grading.intake.owners import Contents
from labkit.grading.marks import Student
from labkit.grading.text import listed
from labkit.notebook.ledger import LEDGER_FOLDER
from labkit.workspace.start_page import PAGES

MAX_WRAPPERS = 4
_NOT_NOTEBOOKS = ("pdf", "html", "docx", "rar", "7z", "tgz")  # What students hand in by mistake.
_ENDING = re.compile(rf"(?i)\.(zip|ipynb(\.json|\.txt)?|{'|'.join(_NOT_NOTEBOOKS)})$")


@dataclass
class Submission:
    student: Student
    files: list[File] = field(default_factory=list)
    yours: bool = False  # labkit wrote each of its labs into this folder, so it needs no sandbox.


def find_submissions(paths: Sequence[Path], labs: Mapping[str, Entry], out: Path) -> list[Submission]:
    """A lone notebook or workspace has no roster id."""
    ours = [out, out / "feedback", *(out / system.folder for system in lms.SYSTEMS if system.folder)]
    paths = list({path.resolve(): path for path in paths}.values())
    for path in paths:
        if not path.exists():
            raise LabError(f"There is no {path}. Name a notebook, a folder or a zip.")
    loose = [path for path in paths if path.is_file() and single(path).kind != "zip"]
    for path in loose:
        if single(path).kind != "ipynb":
            raise LabError(f"{path} is not a notebook (.ipynb), a folder or a zip.")
    side_by_side: dict[Path, list[Path]] = defaultdict(list)
    for path in loose:
        side_by_side[path.resolve().parent].append(path)
    alone, found = len(side_by_side) + len(paths) - len(loose) == 1, []
    for folder, named in side_by_side.items():
        found += _merged(_named_notebooks(named, folder, labs, ours, alone))
    for path in paths:
        if path not in loose:
            found += _merged(_in_path(path, labs, ours, alone))
    if not found:
        raise LabError(f"{', '.join(map(str, paths))} holds no notebook to grade.")
    # An LMS's number means the same student in every download. A folder's name need not.
    from_lms = _merged([one for one in found if one.student.lms_ids])
    found = from_lms + [one for one in found if not one.student.lms_ids]
    if twice := [name for name, count in Counter(one.student.id for one in found).items() if count > 1]:
        raise LabError(
            f"Two of the paths hold a student called {twice[0]}. "
            "Put each student's work in one folder of their own, or grade the paths one at a time."
        )
    return sorted(found, key=lambda one: one.student.id)


def all_yours(submissions: Sequence[Submission]) -> bool:
    """Whether all of this work may run without a sandbox."""
    return all(one.yours for one in submissions if one.files)


def _named_notebooks(
    paths: list[Path], folder: Path, labs: Mapping[str, Entry], left_out: Collection[Path], alone: bool
) -> list[Submission]:
    """Notebooks that were named one by one. The rest of their folder says whether they are one person's."""
    files, name = list(map(single, paths)), tidy(folder.name)
    marked = (folder / WORKSPACE_MARKER).is_file()
    if marked:
        around = Contents(in_folder(folder, left_out), labs, folder)
        if not around.one_person:
            return _students_in(Contents(files + around.labkit_files, labs), name, labs)
        named = {file.path for file in files}
        beside = [file for file in around.files if file.path not in named and not around.may_be_a_lab(file)]
    elif alone and Contents(files, labs).one_person:
        beside = _ledgers_in(folder, labs)
    else:
        return _class_of(files, labs)
    name = _stem(files[0]) if len(files) == 1 else name
    linked = any(path.is_symlink() for path in paths)  # A link's name says nothing about its target.
    return [_one_person(Contents(files + beside, labs, None if linked else folder), name, alone)]


def _ledgers_in(folder: Path, labs: Mapping[str, Entry]) -> list[File]:
    """In a class's folder, a ledger belongs to whoever last ran a notebook there."""
    if not (ledgers := folder / LEDGER_FOLDER).is_dir():
        return []
    if not Contents([single(path) for path in folder.glob("*.ipynb") if path.is_file()], labs).one_person:
        return []
    return [file.at(LEDGER_FOLDER.as_posix(), file.path) for file in in_folder(ledgers)]


def _in_path(
    path: Path, labs: Mapping[str, Entry], left_out: Collection[Path], alone: bool
) -> list[Submission]:
    if path.is_dir():
        name, files = tidy(path.resolve().name), in_folder(path, left_out)
        from_outside = [file.at(name, file.path) for file in files]
    else:
        name, files = _stem(single(path)), in_zip(path, path.name, MAX_CLASS_BYTES)
        from_outside = [single(path)]
    if not alone and from_outside and lms.recognise(from_outside[0].path, labs):  # From `download/*`.
        return _class_of(from_outside, labs)
    contents = Contents(files, labs, path if path.is_dir() else None)
    if contents.one_person:
        return [_one_person(contents, name, alone and path.is_dir())]
    found = _merged(_students_in(Contents(_unwrapped(files, labs, not path.is_dir()), labs), name, labs))
    if len(found) == 1 and not found[0].student.lms_ids:  # It may be a class inside one more folder.
        _warn_if_several(Contents(found[0].files, labs), found[0].student.id)
    if not alone and len(found) < 2 and not any(one.student.lms_ids for one in found):  # From `class/*`.
        return [_called(name, files or [File(PurePosixPath(EMPTY_FOLDER), 0, io.BytesIO)])]
    return found


def _one_person(contents: Contents, name: str, alone: bool) -> Submission:
    _warn_if_several(contents, name)
    if not alone:
        return _called(name, contents.files)
    notebooks = [file for file in contents.files if file.kind == "ipynb" and contents.holds_a_lab(file)]
    yours = bool(notebooks) and all(map(contents.is_yours, notebooks))
    # labkit did not write what a zip holds, so none of it may run without a sandbox.
    files = [file for file in contents.files if not (yours and file.kind == "zip")]
    return Submission(Student(id=name, name=name), files, yours=yours)


def _warn_if_several(contents: Contents, name: str) -> None:
    if names := contents.doubtful:
        logging.getLogger(__name__).warning(
            "warning: %s is graded as one person, but holds %s. If those are by other people, put each "
            "person's work in a folder of their own, outside any workspace.",
            name,
            listed(names),
        )


def _unwrapped(files: list[File], labs: Mapping[str, Entry], zipped: bool) -> list[File]:
    """Zipping a class puts its folder at the top, and unzipping a download often adds one."""
    inner = files
    for _ in range(MAX_WRAPPERS):
        below = [file.at(*file.path.parts[1:]) for file in inner if len(file.path.parts) > 1]
        if len(_tops(inner)) != 1 or not below or lms.is_download(paths_of(inner), labs):
            break
        # One student's file name must not decide for the others.
        from_lms = [file for file in below if lms.recognise(file.path, labs)]
        if lms.is_download(paths_of(below), labs) and 2 * len(_tops(from_lms)) >= len(
            _tops(below) - {".labkit"}
        ):
            return below
        if zipped and not Contents(below, labs).one_person:
            files = below
        inner, zipped = below, False
    return files


def _tops(files: list[File]) -> set[str]:
    return {file.path.parts[0] for file in files if file.is_work or len(file.path.parts) > 1}


def _students_in(contents: Contents, name: str, labs: Mapping[str, Entry]) -> list[Submission]:
    """The labs that labkit wrote into a class's folder are no student's, unless someone worked in them."""
    found = _class_of([file for file in contents.files if not contents.from_labkit(file)], labs)
    if worked := [f for f in contents.files if contents.from_labkit(f) and not contents.is_untouched(f)]:
        owner = f"{name} (workspace)"
        found.append(Submission(Student(id=owner, name=owner), worked + contents.labkit_files))
    return found


def _class_of(files: list[File], labs: Mapping[str, Entry]) -> list[Submission]:
    found, mistaken, flat = [], [], False
    for file in files:
        top, *rest = file.path.parts
        if upload := lms.recognise(file.path, labs):
            found.append(Submission(upload.student, [file.at(upload.path)]))
        elif rest and top != ".labkit":
            found.append(_called(top, [file.at(*rest)]))
        elif not rest and file.is_work and top not in PAGES:
            found.append(_called(_stem(file), [file]))
            flat = True
        elif not rest and file.kind in _NOT_NOTEBOOKS:
            mistaken.append(_called(_stem(file), [file]))
    if not any(file.is_work for file in files):
        return []
    return found + mistaken if flat else found


def _called(name: str, files: list[File]) -> Submission:
    return Submission(Student(id=name, name=name, roster_id=name), files)


def _stem(file: File) -> str:
    return _ENDING.sub("", file.path.name)


def _merged(found: list[Submission]) -> list[Submission]:
    by_id: dict[str, list[Submission]] = defaultdict(list)
    for one in found:
        by_id[one.student.id].append(one)
    return [
        replace(max(parts, key=lambda part: part.student.late), files=[f for p in parts for f in p.files])
        for parts in by_id.values()
    ]
