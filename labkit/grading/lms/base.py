"""What an LMS can provide. Each method does nothing unless a system overrides it."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from labkit.grading.marks import Student
from labkit.grading.results import Results


class Upload(NamedTuple):
    student: Student
    path: PurePosixPath  # The name that the student gave the file.
    certain: bool = False  # True if no student would give a file such a name.


class Lms:
    gradebook = ""  # The file in --out that the instructor imports. It holds only final marks.
    folder = ""  # The folder in --out, if the export has a file for each student.

    def recognise(self, path: PurePosixPath, labs: Collection[str]) -> Upload | None:
        """Reads a path within a download. `labs` are the ids of the known labs."""
        return None

    def export(self, results: Results, file_names: Mapping[str, str]) -> Iterable[tuple[str, bytes]]:
        """Each file's path in --out, and its content. `file_names` has a safe name for each student."""
        return []

    def notice(self, results: Results) -> str:
        """How to read the export."""
        return ""

    def warnings(self, results: Results) -> list[str]:
        return []
