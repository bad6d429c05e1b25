"""Works out whose files are whose, from the layout of what `labkit grade` was given."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from labkit.course.catalog import Entry
from labkit.errors import LabError
from labkit.grading.intake.files import MAX_CLASS_BYTES, File, in_folder, in_zip, single, tidy
from labkit.grading.intake.notebooks import lab_of, read
from labkit.grading.results import Student
from labkit.workspace.start_page import START_PAGE

_MOODLE = re.compile(
    r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_(file|onlinetext)(_(?P<file>.*))?", re.DOTALL
)
_CANVAS = re.compile(
    r"(?P<name>\w+?)(?P<late>_LATE|_late)?_(?P<id>\d+)_(?P<file>\d+_.+|(text|link)\.html)", re.DOTALL
)
_CANVAS_ANONYMOUS = re.compile(
    r"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]+)_(?P<file>\d+_.+|(text|link)\.html)"
)


@dataclass
class Submission:
    student: Student
    files: list[File] = field(default_factory=list)


def find_submissions(paths: Sequence[Path], labs: Mapping[str, Entry], out: Path) -> list[Submission]:
    """A student without a roster id is someone checking their own work."""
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
    numbered = [one for one in found if one.student.canvas_id or one.student.moodle_id]
    found = _merged(numbered) + [one for one in found if not (one.student.canvas_id or one.student.moodle_id)]
    if twice := [name for name, count in Counter(one.student.id for one in found).items() if count > 1]:
        raise LabError(
            f"Two of the paths hold a student called {twice[0]}. "
            "Put each student's work in one folder of their own, or grade the paths one at a time."
        )
    return sorted(found, key=lambda one: one.student.id)


def _notebooks_side_by_side(paths: list[Path], labs: Mapping[str, Entry]) -> list[Submission]:
    files, folder = list(map(single, paths)), paths[0].resolve().parent
    if not _is_workspace(files, labs):
        return _class_of(files)
    ledgers = in_folder(ledger) if (ledger := folder / ".labkit" / "ledger").is_dir() else []
    name = _stem(files[0]) if len(files) == 1 else tidy(folder.name)
    ledgers = [file.at(".labkit", "ledger", str(file.path)) for file in ledgers]
    return [Submission(Student(id=name, name=name), files + ledgers)]


def _in_path(
    path: Path, labs: Mapping[str, Entry], left_out: Collection[Path], alone: bool
) -> list[Submission]:
    if path.is_dir():
        name, files = tidy(path.resolve().name), in_folder(path, left_out)
    elif single(path).kind == "zip":
        name, files = _stem(single(path)), in_zip(path, path.name, MAX_CLASS_BYTES)
        if not _is_workspace(inner := _unwrapped(files), labs):
            files = inner
    else:
        return _class_of([single(path)])
    if not _is_workspace(files, labs):
        return _class_of(files)
    own_work = alone and path.is_dir()
    return [Submission(Student(id=name, name=name, roster_id=None if own_work else name), files)]


def _unwrapped(files: list[File]) -> list[File]:
    """Zipping a folder puts the folder itself at the top."""
    tops = {file.path.parts[0] if len(file.path.parts) > 1 else None for file in files}
    if len(tops) != 1 or None in tops or _from_lms(files[0]):
        return files
    return [file.at(*file.path.parts[1:]) for file in files]


def _is_workspace(files: list[File], labs: Mapping[str, Entry]) -> bool:
    """One that labkit made, or else notebooks of different labs with no folders of others beside them."""
    notebooks = [file for file in files if file.kind in ("ipynb", "zip")]
    on_top = [file for file in notebooks if len(file.path.parts) == 1]
    if on_top and any(file.path.parts[0] == ".labkit" for file in files):
        return True
    if not on_top or len(on_top) < len(notebooks) or any(file.kind == "zip" for file in on_top):
        return False
    if all(map(_from_lms, on_top)):
        return False
    seen = set()
    for file in on_top:
        with suppress(LabError):
            if (lab := lab_of(read(file), labs)) and lab in seen:
                return False
            seen.add(lab)
    return True


def _class_of(files: list[File]) -> list[Submission]:
    found = []
    for file in files:
        top, *rest = file.path.parts
        if from_lms := _from_lms(file):
            found.append(from_lms)
        elif rest and top != ".labkit":
            found.append(Submission(Student(id=top, name=top, roster_id=top), [file.at(*rest)]))
        elif not rest and file.kind in ("ipynb", "zip") and top != START_PAGE:
            name = _stem(file)
            found.append(Submission(Student(id=name, name=name, roster_id=name), [file]))
    return found if any(file.kind in ("ipynb", "zip") for file in files) else []


def _from_lms(file: File) -> Submission | None:
    top, *rest = file.path.parts
    if found := _MOODLE.fullmatch(top):
        # Nobody knows their participant number, so checks are told the name.
        name, number = found["name"], found["id"]
        student = Student(id=f"{name}_{number}", name=name, roster_id=name, moodle_id=number)
        return Submission(student, [file.at(*filter(None, [found["file"], *rest]))])
    if not rest and (found := _CANVAS_ANONYMOUS.fullmatch(top)):
        name = f"anon_{found['id']}"
        student = Student(id=name, name=name, roster_id=found["id"], late=bool(found["late"]))
    elif not rest and (found := _CANVAS.fullmatch(top)):
        name, number = found["name"], found["id"]
        student = Student(
            id=f"{name}_{number}", name=name, roster_id=number, canvas_id=number, late=bool(found["late"])
        )
    else:
        return None
    return Submission(student, [file.at(re.sub(r"^\d+_", "", found["file"]))])


def _stem(file: File) -> str:
    return re.sub(r"(?i)\.(zip|ipynb(\.json|\.txt)?)$", "", file.path.name)


def _merged(found: list[Submission]) -> list[Submission]:
    by_id: dict[str, list[Submission]] = defaultdict(list)
    for one in found:
        by_id[one.student.id].append(one)
    return [
        Submission(
            max(parts, key=lambda part: part.student.late).student, [f for p in parts for f in p.files]
        )
        for parts in by_id.values()
    ]
