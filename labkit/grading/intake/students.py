"""Works out whose files are whose, from the layout of what `labkit grade` was given."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from labkit.course.catalog import Entry
from labkit.errors import LabError
from labkit.grading.intake.files import (
    MAX_CLASS_BYTES,
    NOTHING,
    File,
    has_marker,
    in_folder,
    in_zip,
    single,
    tidy,
)
from labkit.grading.intake.lms import is_download, named_by_lms
from labkit.grading.intake.notebooks import lab_named_by, lab_of, read
from labkit.grading.results import Student
from labkit.notebook.ledger import LEDGER_FOLDER
from labkit.workspace.ownership import made_here
from labkit.workspace.start_page import START_PAGE

MAX_WRAPPERS = 4
_NOT_NOTEBOOKS = ("pdf", "html", "docx", "rar", "7z", "tgz")  # What students hand in by mistake.
_ENDING = re.compile(rf"(?i)\.(zip|ipynb(\.json|\.txt)?|{'|'.join(_NOT_NOTEBOOKS)})$")


@dataclass
class Submission:
    student: Student
    files: list[File] = field(default_factory=list)
    yours: bool = False  # In a workspace that was made on this machine, so it may run without a sandbox.

    @property
    def numbered(self) -> bool:
        return bool(self.student.canvas_id or self.student.moodle_id)


def find_submissions(paths: Sequence[Path], labs: Mapping[str, Entry], out: Path) -> list[Submission]:
    """A lone notebook or workspace has no roster id."""
    ours = [out, out / "feedback", out / "gradescope"]
    paths = list({path.resolve(): path for path in paths}.values())
    for path in paths:
        if not path.exists():
            raise LabError(f"There is no {path}. Name a notebook, a folder or a zip.")
    loose = [path for path in paths if path.is_file() and single(path).kind != "zip"]
    for path in loose:
        if single(path).kind != "ipynb":
            raise LabError(f"{path} is not a notebook (.ipynb), a folder or a zip.")
    if len(paths) == len(loose) and len({path.resolve().parent for path in loose}) == 1:
        found = _merged(_notebooks_side_by_side(loose, labs))
    else:
        found = [one for path in paths for one in _merged(_in_path(path, labs, ours, len(paths) == 1))]
    if not found:
        raise LabError(f"{', '.join(map(str, paths))} holds no notebook to grade.")
    # An LMS's number means the same student in every download. A folder's name need not.
    found = _merged([one for one in found if one.numbered]) + [one for one in found if not one.numbered]
    if twice := [name for name, count in Counter(one.student.id for one in found).items() if count > 1]:
        raise LabError(
            f"Two of the paths hold a student called {twice[0]}. "
            "Put each student's work in one folder of their own, or grade the paths one at a time."
        )
    return sorted(found, key=lambda one: one.student.id)


def _notebooks_side_by_side(paths: list[Path], labs: Mapping[str, Entry]) -> list[Submission]:
    files, folder = list(map(single, paths)), paths[0].resolve().parent
    if not _is_workspace(files, labs):
        return _class_of(files, labs)
    ledgers = in_folder(ledger) if (ledger := folder / LEDGER_FOLDER).is_dir() else []
    name = _stem(files[0]) if len(files) == 1 else tidy(folder.name)
    ledgers = [file.at(LEDGER_FOLDER.as_posix(), str(file.path)) for file in ledgers]
    return [Submission(Student(id=name, name=name), files + ledgers, yours=made_here(folder))]


def _in_path(
    path: Path, labs: Mapping[str, Entry], left_out: Collection[Path], alone: bool
) -> list[Submission]:
    if path.is_dir():
        name, files = tidy(path.resolve().name), in_folder(path, left_out)
        from_outside = [file.at(name, str(file.path)) for file in files]
    elif single(path).kind == "zip":
        name, files = _stem(single(path)), in_zip(path, path.name, MAX_CLASS_BYTES)
        from_outside = [single(path)]
    else:
        return _class_of([single(path)], labs)
    if not alone and from_outside and named_by_lms(from_outside[0], labs):  # As `download/*` names them.
        return _class_of(from_outside, labs)
    if _is_workspace(files, labs):
        if not (alone and path.is_dir()):
            return [_called(name, files)]
        nested = any(file.kind == "ipynb" and len(file.path.parts) > 1 for file in files)
        return [Submission(Student(id=name, name=name), files, yours=made_here(path) and not nested)]
    found = _merged(_class_of(_unwrapped(files, labs, zipped=not path.is_dir()), labs))
    if not alone and len(found) < 2 and not any(one.numbered for one in found):  # As `class/*` names them.
        return [_called(name, files or [File(PurePosixPath(NOTHING), 0, io.BytesIO)])]
    return found


def _unwrapped(files: list[File], labs: Mapping[str, Entry], zipped: bool) -> list[File]:
    """Zipping a class puts its folder at the top, and unzipping a download often adds one."""
    inner = files
    for _ in range(MAX_WRAPPERS):
        tops = {file.path.parts[0] for file in inner if file.is_work or len(file.path.parts) > 1}
        below = [file.at(*file.path.parts[1:]) for file in inner if len(file.path.parts) > 1]
        if len(tops) != 1 or not below or is_download(inner, labs):
            break
        if is_download(below, labs):
            return below
        if zipped and not _is_workspace(below, labs):
            files = below
        inner, zipped = below, False
    return files


def _is_workspace(files: list[File], labs: Mapping[str, Entry]) -> bool:
    """One that labkit made, or else notebooks of different labs with no folders of others beside them."""
    work = [file for file in files if file.is_work]
    on_top = [file for file in work if len(file.path.parts) == 1]
    if not on_top or is_download(files, labs):
        return False
    if has_marker(files):
        return True
    if len(on_top) < len(work) or any(file.kind == "zip" for file in on_top):
        return False
    if all(named_by_lms(file, labs) for file in on_top):
        return False
    held: Counter[str | None] = Counter()
    for file in on_top:
        try:
            held[lab_of(read(file), labs)] += 1
        except LabError:  # It may be a classmate's copy of a lab, unless the others are named as labs are.
            if len(on_top) > 1 and not any(lab_named_by(other, labs) for other in on_top):
                return False
    return all(count == 1 for lab, count in held.items() if lab)


def _class_of(files: list[File], labs: Mapping[str, Entry]) -> list[Submission]:
    found, mistaken, flat = [], [], False
    for file in files:
        top, *rest = file.path.parts
        if named := named_by_lms(file, labs):
            found.append(Submission(named[0], [named[1]]))
        elif rest and top != ".labkit":
            found.append(_called(top, [file.at(*rest)]))
        elif not rest and file.is_work and top != START_PAGE:
            found.append(_called(_stem(file), [file]))
            flat = True
        elif not rest and file.kind in _NOT_NOTEBOOKS:
            mistaken.append(_called(_stem(file), [file]))
    return found + mistaken * flat if any(file.is_work for file in files) else []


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
